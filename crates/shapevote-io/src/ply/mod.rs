//! PLY, Turk's polygon file format.

mod ascii;
mod binary;
mod header;

use shapevote_geometry::Shape;

use crate::Error;
use crate::input::Input;
use crate::parts::Parts;

pub(crate) fn read(input: &mut Input) -> Result<Shape, Error> {
    let header = header::read(input)?;
    let mut parts = match header.byte_order {
        Some(order) => binary::read(input, &header.elements, order)?,
        None => ascii::read(input, &header.elements)?,
    };
    // PCL writes a camera at the origin whether it knows the sensor's place or not.
    parts.viewpoint = parts.viewpoint.filter(|place| place.coords.norm().is_normal());
    parts.into_shape()
}

/// Adds triangle strips, in which a negative index starts a new strip.
fn push_strips(indices: &[f64], parts: &mut Parts) -> Result<(), String> {
    for strip in indices.split(|&index| index < 0.0) {
        for (step, corners) in strip.windows(3).enumerate() {
            let [a, b, c] = [index(corners[0])?, index(corners[1])?, index(corners[2])?];
            parts.triangles.push(if step % 2 == 0 { [a, b, c] } else { [b, a, c] });
        }
    }
    Ok(())
}

#[inline]
fn index(number: f64) -> Result<u32, String> {
    crate::fields::as_index(number).ok_or_else(|| format!("{number} is no count or vertex index"))
}
