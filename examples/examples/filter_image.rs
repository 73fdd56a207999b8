//! Sorts the bright spots of an image by size and by shape, without moving any edge.

use shapevote::maxtree::{ComponentTree, Connectivity, Image, Moments, Rule};

const ROWS: [&str; 5] = [
    "..444......9......",
    "..464..........8..",
    "..444.777777777...",
    "9...........5...33",
    "....9...........33",
];

fn main() -> Result<(), shapevote::Error> {
    let pixels: Vec<u8> = ROWS.concat().bytes().map(|digit| digit.saturating_sub(b'0')).collect();
    let image = Image::new(&pixels, [ROWS[0].len(), ROWS.len()])?;
    let tree = ComponentTree::max_tree(&image, Connectivity::Sides);
    let moments = tree.measure(Moments::default());

    show("the image", &pixels);
    show("4 pixels or more", &tree.filter(Rule::Direct, |node| moments[node].area() >= 4.0));
    show("elongated", &tree.filter(Rule::Subtractive, |node| moments[node].elongation() > 0.3));
    Ok(())
}

fn show(title: &str, pixels: &[u8]) {
    println!("{title}:");
    for row in pixels.chunks(ROWS[0].len()) {
        let digits: String = row.iter().map(|&level| char::from(b'0' + level)).collect();
        println!("  {}", digits.replace('0', "."));
    }
}
