//! The camera files of BOP, Open3D, RealSense, ROS and OpenCV.

use std::collections::BTreeMap;

use serde_json::Value;

use super::CameraFile;
use super::lens::Lens;
use crate::Error;
use crate::error::quoted;
use crate::format::decode_text;

/// Open3D divides by its `depth_scale`, which is about 1000. Nobody's pixel stands for this much.
const LEAST_DIVISOR: f64 = 100.0;

const FISHEYES: [&str; 3] = ["equidistant", "fisheye", "kannalabrandt4"];

/// What picks an image's camera from a file of several.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) size: [usize; 2],
    /// The number that the image is named by.
    pub(super) number: Option<u64>,
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::Malformed(format!("invalid camera file: {problem}"))
}

pub(super) fn parse(bytes: &[u8], wanted: Option<Wanted>) -> Result<CameraFile, Error> {
    let text = decode_text(bytes);
    let document = match text.trim_start().starts_with(['{', '[']) {
        true => serde_json::from_str(&text).map_err(invalid)?,
        false => parse_yaml(&text)?,
    };
    Entries::of(&document).select(wanted)?.camera()
}

/// The first document: `rostopic echo` writes one a message.
#[cfg(feature = "yaml")]
fn parse_yaml(text: &str) -> Result<Value, Error> {
    // OpenCV's first line is no valid YAML.
    let documents = serde_saphyr::from_multiple(text.strip_prefix("%YAML:1.0").unwrap_or(text));
    let documents = documents.map_err(|error| invalid(error.without_snippet()))?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

#[cfg(not(feature = "yaml"))]
fn parse_yaml(_: &str) -> Result<Value, Error> {
    Err(invalid("it is no JSON, and to read YAML this build needs the cargo feature `yaml`"))
}

/// RealSense Viewer writes its numbers as strings.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

/// All numbers of a list, of a list of rows, or of a matrix as ROS and OpenCV write it.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let row = |item: &Value| match item {
        Value::Array(row) => row.iter().map(number).collect(),
        _ => number(item).map(|number| vec![number]),
    };
    let rows = value.get("data").unwrap_or(value).as_array()?;
    Some(rows.iter().map(row).collect::<Option<Vec<_>>>()?.concat())
}

/// In lower case, with nothing between the words.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}

/// The members of an object, by their [`plain`] names.
struct Entries<'a>(BTreeMap<String, &'a Value>);

impl<'a> Entries<'a> {
    fn of(object: &'a Value) -> Self {
        let members = object.as_object().into_iter().flatten().filter(|it| !it.1.is_null());
        Self(members.map(|(name, value)| (plain(name), value)).collect())
    }

    /// The first of `names` that is there.
    fn get(&self, names: &[&'static str]) -> Option<(&'static str, &'a Value)> {
        names.iter().find_map(|&name| Some((name, *self.0.get(&plain(name))?)))
    }

    fn number(&self, names: &[&'static str]) -> Result<Option<f64>, Error> {
        let parse =
            |(name, value)| number(value).ok_or_else(|| invalid(format!("{name} is no number")));
        self.get(names).map(parse).transpose()
    }

    /// The entries of the one camera that is meant.
    fn select(mut self, wanted: Option<Wanted>) -> Result<Self, Error> {
        if self.0.keys().any(|name| name.starts_with("rectified.")) {
            return self.select_by_size(wanted.ok_or(Error::SeveralCameras)?.size);
        }
        if !self.0.is_empty() && self.0.keys().all(|name| name.parse::<u64>().is_ok()) {
            let number = wanted.and_then(|wanted| wanted.number).ok_or(Error::SeveralCameras)?;
            let entry = self.0.iter().find(|(name, _)| name.parse() == Ok(number));
            let entry =
                entry.ok_or_else(|| invalid(format!("it has no camera for image {number}")))?;
            return Ok(Self::of(entry.1));
        }
        if let Some((_, inner)) = self.get(&["intrinsic", "intrinsics"]) {
            for (name, value) in Self::of(inner).0 {
                self.0.entry(name).or_insert(value);
            }
        }
        Ok(self)
    }

    /// RealSense Viewer lists a camera for each resolution, as `rectified.2.fx` and so on.
    fn select_by_size(self, [width, height]: [usize; 2]) -> Result<Self, Error> {
        let mut cameras = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (name, &value) in &self.0 {
            if let Some((index, name)) =
                name.strip_prefix("rectified.").and_then(|it| it.split_once('.'))
            {
                cameras.entry(index).or_default().insert(name.to_owned(), value);
            }
        }
        let fits = |camera: &Self| {
            camera.size().is_ok_and(|size| size == [width, height].map(|side| Some(side as f64)))
        };
        let camera = cameras.into_values().map(Self).find(fits);
        let mut camera = camera
            .ok_or_else(|| invalid(format!("it has no camera for {width} x {height} pixels")))?;
        camera.0.extend(self.get(&["depth_scale"]).map(|(name, value)| (plain(name), value)));
        Ok(camera)
    }

    fn size(&self) -> Result<[Option<f64>; 2], Error> {
        let pair = self.get(&["image_size", "im_size", "resolution"]).and_then(|it| numbers(it.1));
        let listed = |axis: usize| pair.as_ref().filter(|it| it.len() == 2).map(|it| it[axis]);
        Ok([
            self.number(&["width", "image_width", "w"])?.or(listed(0)),
            self.number(&["height", "image_height", "h"])?.or(listed(1)),
        ])
    }

    fn camera(&self) -> Result<CameraFile, Error> {
        let [fx, fy, cx, cy] = self.pinhole()?;
        if self.number(&["skew"])?.is_some_and(|skew| skew != 0.0) {
            return Err(invalid("its skew must be 0"));
        }
        let is_divisor =
            |scale| scale >= LEAST_DIVISOR && self.get(&["intrinsic_matrix"]).is_some();
        let scale = self.number(&["depth_scale"])?;
        let depth_scale = scale.map(|scale| if is_divisor(scale) { scale.recip() } else { scale });
        let camera = CameraFile::new([fx, fy], [cx, cy], depth_scale.unwrap_or(1.0))?;
        Ok(CameraFile { depth_scale, size: self.size()?, lens: self.lens()?, ..camera })
    }

    /// fx, fy, cx and cy.
    fn pinhole(&self) -> Result<[f64; 4], Error> {
        let names = [&["fx"][..], &["fy"], &["cx", "ppx"], &["cy", "ppy"]];
        if self.get(&["cam_K"]).is_none() {
            let [fx, fy, cx, cy] = names.map(|names| self.number(names));
            if let [Some(fx), Some(fy), Some(cx), Some(cy)] = [fx?, fy?, cx?, cy?] {
                return Ok([fx, fy, cx, cy]);
            }
        }
        let matrix = self.get(&["cam_K", "intrinsic_matrix", "camera_matrix", "K"]);
        let (name, matrix) = matrix.ok_or_else(|| {
            invalid("it needs cam_K, intrinsic_matrix, camera_matrix or K, or the numbers fx, fy, cx and cy")
        })?;
        match (name == "intrinsic_matrix", &numbers(matrix).unwrap_or_default()[..]) {
            (true, &[fx, 0.0, 0.0, 0.0, fy, 0.0, cx, cy, 1.0])
            | (false, &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]) => Ok([fx, fy, cx, cy]),
            (true, _) => Err(invalid(format!(
                "{name} must be [fx, 0, 0, 0, fy, 0, cx, cy, 1], column by column"
            ))),
            (false, _) => {
                Err(invalid(format!("{name} must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], row by row")))
            }
        }
    }

    fn lens(&self) -> Result<Option<Lens>, Error> {
        let model = self.lens_model();
        // OpenCV's calibration sample writes a flag.
        let is_flagged = self.get(&["fisheye_model", "fisheye"]).is_some_and(|(_, flag)| {
            flag.as_bool().unwrap_or_else(|| number(flag).is_some_and(|it| it != 0.0))
        });
        let is_fisheye = is_flagged || FISHEYES.contains(&model.as_str());
        let coefficients = self.coefficients(match is_fisheye {
            true => &["k1", "k2", "k3", "k4"],
            false => &["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"],
        })?;
        // Even with no coefficients, these are no pinholes.
        if !is_fisheye && model != "ftheta" && coefficients.iter().all(|&it| it == 0.0) {
            return Ok(None);
        }
        Ok(Some(match model.as_str() {
            _ if is_fisheye => Lens::Fisheye(padded(&coefficients)?),
            "none" => return Ok(None),
            "" | "plumbbob" | "rationalpolynomial" | "brownconrady" | "radtan" | "opencv" => {
                Lens::BrownConrady(padded(&coefficients)?)
            }
            // librealsense projects by one formula for both.
            "modifiedbrownconrady" | "inversebrownconrady" => {
                Lens::ModifiedBrownConrady(padded(&coefficients)?)
            }
            _ => return Err(unsupported_lens(&format!("the model {}", quoted(model)))),
        }))
    }

    /// Its [`plain`] name; empty if there is none.
    fn lens_model(&self) -> String {
        const REALSENSE: [&str; 6] = [
            "none",
            "modifiedbrownconrady",
            "inversebrownconrady",
            "ftheta",
            "brownconrady",
            "kannalabrandt4",
        ];
        // Without RealSense's `coeffs` beside it, an unknown `model` may be the camera's make.
        let is_lens = |(_, model): &(_, &Value)| {
            self.get(&["coeffs"]).is_some()
                || model.as_str().is_some_and(|it| FISHEYES.contains(&plain(it).as_str()))
        };
        let model = self.get(&["distortion_model"]).or(self.get(&["model"]).filter(is_lens));
        match model.map(|(_, model)| model) {
            None => String::new(),
            Some(Value::String(name)) => plain(name)
                .trim_start_matches("rs2")
                .trim_start_matches("distortion")
                .replace('.', ""),
            Some(other) => {
                let name = other.as_u64().and_then(|code| REALSENSE.get(code as usize));
                name.map_or_else(|| other.to_string(), |&name| name.into())
            }
        }
    }

    /// From a list, or else from entries of these `names`.
    fn coefficients(&self, names: &[&'static str]) -> Result<Vec<f64>, Error> {
        let is_list = |name: &str| {
            ["d", "dist", "camdist", "coeffs"].contains(&name)
                || ["distortion", "distcoef"].iter().any(|word| name.contains(word))
        };
        // A string with a digit holds coefficients, in a form that is not read.
        let is_data = |value: &Value| match value {
            Value::String(text) => text.contains(|it: char| it.is_ascii_digit()),
            _ => value.is_array() || value.is_object(),
        };
        let lists = self.0.iter().filter(|it| is_list(it.0) && !it.0.contains("model"));
        let lists: Vec<_> = lists.filter(|it| is_data(it.1)).collect();
        let is_part = |name: &str| name.contains("radial") || name.contains("tangential");
        if lists.iter().any(|(name, list)| is_part(name) || *list != lists[0].1) {
            return Err(invalid("its distortion must be one list: k1, k2, p1, p2, k3"));
        }
        let named = |entries: &Self| {
            names.iter().map(|&name| Ok(entries.number(&[name])?.unwrap_or(0.0))).collect()
        };
        match lists.first() {
            None => named(self),
            Some((_, object)) if Self::of(object).get(names).is_some() => named(&Self::of(object)),
            Some((_, list)) => {
                numbers(list).ok_or_else(|| invalid("its distortion is no list of numbers"))
            }
        }
    }
}

fn padded<const N: usize>(coefficients: &[f64]) -> Result<[f64; N], Error> {
    if coefficients.iter().skip(N).any(|&it| it != 0.0) {
        return Err(unsupported_lens(&format!("more than {N} coefficients")));
    }
    Ok(std::array::from_fn(|at| coefficients.get(at).copied().unwrap_or(0.0)))
}

fn unsupported_lens(what: &str) -> Error {
    Error::Unsupported(format!(
        "lens distortion with {what} cannot be applied: undistort the image, and give its new camera"
    ))
}
