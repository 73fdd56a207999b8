//! The picture of `compare`: two images, their components, and the matched trees.

use std::path::Path;

use anyhow::Result;
use shapevote::DepthImage;
use shapevote::shapetree::{Comparison, ShapeTree, TreeBuilder};

use crate::canvas::{Canvas, Colour, GREY, INK, WHITE, mix, palette, shade};

/// One image, or one tree.
const PANEL: [usize; 2] = [520, 320];
const GAP: usize = 24;
const TEXT: f32 = 18.0;
const UNMATCHED: Colour = [205; 3];

/// One of the two images.
pub(super) struct Side<'a> {
    name: String,
    image: DepthImage,
    component_map: Vec<Option<u16>>,
    tree: &'a ShapeTree,
}

impl<'a> Side<'a> {
    pub(super) fn new(
        file: &Path,
        image: DepthImage,
        builder: &TreeBuilder,
        tree: &'a ShapeTree,
    ) -> Result<Self> {
        let name =
            file.file_name().unwrap_or_default().to_string_lossy().chars().take(34).collect();
        Ok(Self { name, component_map: builder.component_map(&image)?, image, tree })
    }

    /// Fits the part of the image that has readings into a panel.
    fn draw_image(
        &self,
        canvas: &mut Canvas,
        corner: [usize; 2],
        colour: impl Fn([usize; 2], usize) -> Option<Colour>,
    ) {
        let width = self.image.camera().width();
        let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
        for (pixel, _) in self.component_map.iter().enumerate().filter(|(_, it)| it.is_some()) {
            low = [low[0].min(pixel % width), low[1].min(pixel / width)];
            high = [high[0].max(pixel % width), high[1].max(pixel / width)];
        }
        let size = [0, 1].map(|axis| high[axis] + 1 - low[axis]);
        let scale = (PANEL[0] as f32 / size[0] as f32).min(PANEL[1] as f32 / size[1] as f32);
        let spare = |axis: usize| PANEL[axis].saturating_sub((size[axis] as f32 * scale) as usize);
        canvas.image([0, 1].map(|axis| corner[axis] + spare(axis) / 2), size, scale, |[x, y]| {
            let [x, y] = [low[0] + x, low[1] + y];
            colour([x, y], self.component_map[y * width + x]?.into())
        });
    }
}

pub(super) fn draw(sides: [Side; 2], comparison: &Comparison) -> Result<Canvas> {
    let corner = |column: usize, row: usize| {
        [GAP + column * (PANEL[0] + GAP), 2 * GAP + row * (PANEL[1] + GAP)]
    };
    let mut canvas = Canvas::new([corner(2, 3)[0], corner(2, 3)[1] + 2 * GAP])?;
    let by_branch = branch_colours(sides[0].tree);
    let mut colours = sides.each_ref().map(|side| vec![UNMATCHED; side.tree.components().len()]);
    for &(first, second) in &comparison.pairs {
        (colours[0][first], colours[1][second]) = (by_branch[first], by_branch[first]);
    }
    let places = [0, 1].map(|column| layout(sides[column].tree, corner(column, 2)));
    for &(first, second) in &comparison.pairs {
        canvas.line(places[0][first], places[1][second], 1.0, mix(by_branch[first], WHITE, 0.6));
    }

    for (column, side) in sides.iter().enumerate() {
        let (components, places, colours) =
            (side.tree.components(), &places[column], &colours[column]);
        let title = format!("{}: {} components", side.name, components.len());
        canvas.text([corner(column, 0)[0] as f32, GAP as f32 / 2.0], TEXT, INK, &title);
        side.draw_image(&mut canvas, corner(column, 0), |at, _| shade(&side.image, at, [225; 3]));
        side.draw_image(&mut canvas, corner(column, 1), |_, component| Some(colours[component]));
        for (component, &place) in components.iter().zip(places) {
            canvas.line(places[component.parent], place, 1.5, GREY);
        }
        for ((component, &place), &colour) in components.iter().zip(places).zip(colours) {
            canvas.disc(place, 2.5 + 6.0 * component.relative_area.sqrt(), colour);
        }
    }
    let (distance, pairs) = (comparison.distance, comparison.pairs.len());
    let caption = [
        format!(
            "Distance {distance:.3}. The {pairs} matched pairs share colours; grey has no partner."
        ),
        "Each tree's root is the silhouette, and its branches grow toward the sensor.".into(),
    ];
    for (line, text) in caption.iter().enumerate() {
        canvas.text(
            [GAP, corner(0, 3)[1] + line * GAP - GAP / 4].map(|at| at as f32),
            TEXT,
            INK,
            text,
        );
    }
    Ok(canvas)
}

/// A branch goes on through its largest child, and grows paler toward the sensor.
fn branch_colours(tree: &ShapeTree) -> Vec<Colour> {
    let components = tree.components();
    let area = |component: &&u32| components[**component as usize].relative_area.to_bits();
    let (mut branches, mut count) = (vec![0; components.len()], 1);
    for (index, component) in components.iter().enumerate().skip(1) {
        let largest = tree.structure().children(component.parent).iter().max_by_key(area);
        let goes_on = largest == Some(&(index as u32));
        branches[index] = if goes_on { branches[component.parent] } else { count };
        count += usize::from(!goes_on);
    }
    let top = top_level(tree);
    let colour =
        |(branch, level): (usize, usize)| mix(palette(branch), WHITE, 0.7 * level as f32 / top);
    branches.into_iter().zip(components.iter().map(|it| it.level)).map(colour).collect()
}

/// Each component's place in a panel: as high as its level, and as much room as it has leaves.
fn layout(tree: &ShapeTree, corner: [usize; 2]) -> Vec<[f32; 2]> {
    let components = tree.components();
    let mut leaves = vec![0.0_f32; components.len()];
    for (index, component) in components.iter().enumerate().rev() {
        leaves[index] = leaves[index].max(1.0);
        leaves[component.parent] += if index > 0 { leaves[index] } else { 0.0 };
    }
    let mut starts = vec![0.0; components.len()];
    for index in 0..components.len() {
        let mut children: Vec<_> =
            tree.structure().children(index).iter().map(|&c| c as usize).collect();
        children.sort_by(|&a, &b| components[a].centroid[0].total_cmp(&components[b].centroid[0]));
        let mut next = starts[index];
        for child in children {
            starts[child] = next;
            next += leaves[child];
        }
    }
    let top = top_level(tree);
    let place = |index: usize| {
        let across = (starts[index] + leaves[index] / 2.0) / leaves[0];
        let shares = [across, 0.98 - 0.96 * components[index].level as f32 / top];
        [0, 1].map(|axis| corner[axis] as f32 + shares[axis] * PANEL[axis] as f32)
    };
    (0..components.len()).map(place).collect()
}

fn top_level(tree: &ShapeTree) -> f32 {
    tree.components().iter().map(|component| component.level).fold(1, usize::max) as f32
}
