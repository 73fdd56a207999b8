//! The sheet of thumbnails that `search --picture` draws.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use shapevote::geometry::{OrientedBox, PointTree, Rendering, View};
use shapevote::io::{self, ReadOptions};
use shapevote::library::Match;
use shapevote::nalgebra::{Point3, UnitQuaternion, Vector3};
use shapevote::{Camera, DepthImage, PointCloud, Shape};

use crate::canvas::{Canvas, mix, palette, shade};
use crate::output::Output;

const SIDE: usize = 180;
const GAP: usize = 14;
const TEXT: usize = 14;

/// Thumbnails are rendered this many times larger, for smooth outlines.
const OVERSAMPLING: usize = 2;

/// Enough points to fill a thumbnail.
const MOST_POINTS: usize = 100_000;

/// One row a query: the query in colour, and then its matches in grey.
pub(super) fn draw(
    rows: &[(&Path, Vec<Match>)],
    reading: &ReadOptions,
    output: &Output,
) -> Result<Canvas> {
    let columns = 1 + rows.iter().map(|(_, matches)| matches.len()).max().unwrap_or(0);
    let pitch = [SIDE + GAP, SIDE + 2 * TEXT + 2 * GAP];
    let mut canvas = Canvas::new([GAP + columns * pitch[0], GAP + rows.len() * pitch[1]])?;
    for (row, (query, matches)) in rows.iter().enumerate() {
        let cells = matches.iter().map(|found| {
            let label =
                found.example.label.as_ref().map_or(String::new(), |label| format!("{label} "));
            // After a folder was moved, the path as it was given may still lead to the file.
            let file = found.example.file.as_ref().map(Path::new).filter(|file| file.exists());
            (
                file.unwrap_or(Path::new(&found.example.name)),
                format!("{label}{:.2}", found.distance),
            )
        });
        let cells: Vec<_> = [(*query, "query".to_owned())].into_iter().chain(cells).collect();
        let thumbnails: Vec<_> = cells
            .par_iter()
            .map(|(file, _)| thumbnail(&io::read_with_options(file, reading)?))
            .collect();
        for (column, ((file, caption), thumbnail)) in cells.iter().zip(thumbnails).enumerate() {
            let [x, y] = [GAP + column * pitch[0], GAP + row * pitch[1]];
            let colour = if column == 0 { mix(palette(0), [255; 3], 0.4) } else { [225; 3] };
            match thumbnail {
                Ok(image) => canvas.image(
                    [x, y],
                    [SIDE * OVERSAMPLING; 2],
                    1.0 / OVERSAMPLING as f32,
                    |pixel| shade(&image, pixel, colour),
                ),
                Err(error) => {
                    output.warn(format_args!("no thumbnail: {error:#}"));
                    canvas.text(
                        [x as f32, (y + SIDE / 2) as f32],
                        TEXT as f32,
                        [150; 3],
                        "file not readable",
                    );
                }
            }
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            for (line, (text, colour)) in
                [(&*name, [0; 3]), (caption, [100; 3])].into_iter().enumerate()
            {
                let room = (SIDE as f32 / canvas.text_width(TEXT as f32, "x")) as usize;
                let end: String =
                    text.chars().skip(text.chars().count().saturating_sub(room)).collect();
                canvas.text(
                    [x as f32, (y + SIDE + 4 + line * (TEXT + 2)) as f32],
                    TEXT as f32,
                    colour,
                    &end,
                );
            }
        }
    }
    Ok(canvas)
}

/// A scan from its sensor, and a whole shape from the same corner of its box, however it is turned.
fn thumbnail(shape: &Shape) -> Result<DepthImage> {
    let camera = Camera::centred([SIDE * OVERSAMPLING; 2], (4 * SIDE * OVERSAMPLING) as f64)?;
    let from_corner = |points: &[Point3<f32>]| {
        let turn =
            OrientedBox::around(points).map(|bounds| bounds.parent_from_box.rotation.inverse());
        View::LeftDiagonal.camera_from_world().slerp(&View::Front.camera_from_world(), 0.4)
            * turn.unwrap_or_default()
    };
    let of_cloud = |cloud: &PointCloud| {
        let cloud = cloud.bulk(MOST_POINTS);
        let ahead = cloud.sensor().place().map(|sensor| cloud.origin() - sensor);
        let from_sensor =
            ahead.and_then(|ahead| UnitQuaternion::rotation_between(&ahead, &Vector3::z()));
        let turn = from_sensor.unwrap_or_else(|| from_corner(cloud.points()));
        let mut rendering = Rendering::new(camera);
        let pose = camera.pose_to_fill(&cloud.origin(), cloud.points(), &turn)?;
        rendering.draw_points(&cloud, &pose, 0.8 * PointTree::new(cloud.points()).spacing(), 0);
        Ok(rendering.to_image())
    };
    match shape {
        Shape::Mesh(mesh) => Ok(mesh.render_filling(&camera, &from_corner(mesh.vertices()))?),
        Shape::Cloud(cloud) => of_cloud(cloud),
        Shape::Depth(image) => of_cloud(&image.to_cloud()?),
    }
}
