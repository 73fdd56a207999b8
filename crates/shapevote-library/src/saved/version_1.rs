//! Files of format version 1: no surfaces, digests or sets, and blocks that are known by their order.
//! Their descriptors are of version 1, and nothing can compute those anew.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::content::{Cache, Content, SavedExample, SavedPath, SavedSets};
use crate::Error;
use crate::store::{self, Extent, Header};

const HOUGH_BLOCKS: [&str; 10] = [
    "descriptors",
    "mean",
    "axes",
    "codes",
    "penalties",
    "codewords",
    "keypoints",
    "classes",
    "feature_counts",
    "examples",
];

#[derive(Deserialize)]
struct OldHeader {
    content: OldContent,
    blocks: Vec<Extent>,
}

#[derive(Deserialize)]
struct OldContent {
    examples: Vec<SavedExample>,
    method: OldMethod,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldMethod {
    Fusion { options: Value, experts: [Value; 2] },
    Hough { options: Value, scale: Value },
}

/// `place` is where the library is now.
pub(super) fn migrate(json: &[u8], place: Option<&Path>) -> Result<Header<Content>, Error> {
    let OldHeader { content: OldContent { mut examples, method }, blocks } = store::parse(json)?;
    let count = examples.len();
    let (method, fitted, names) = match method {
        OldMethod::Hough { options, scale } => (
            json!({ "hough": options }),
            json!({ "scale": scale }),
            HOUGH_BLOCKS.map(|name| (name.into(), 1)).into(),
        ),
        OldMethod::Fusion { options, mut experts } => {
            let mut names = vec![("neighbourhoods".to_owned(), 1), ("signatures".into(), 1)];
            for (kind, expert) in ["whole", "scan"].into_iter().zip(&mut experts) {
                let heads = expert
                    .get_mut("heads")
                    .and_then(Value::as_array_mut)
                    .ok_or_else(|| store::misfit("heads"))?;
                for weights in
                    heads.iter_mut().filter_map(|head| head.get_mut("weights")?.as_object_mut())
                {
                    // That release divided novelty by the spacing of sparse points.
                    weights.insert("sparse_allowance".into(), json!(1.0));
                }
                let parts = [("summaries", 1), ("coefficients", heads.len()), ("rows", count)];
                names.extend(parts.map(|(part, count)| (format!("{kind}.{part}"), count)));
            }
            (
                json!({ "fusion": options }),
                json!({ "fitted_examples": count, "experts": experts }),
                names,
            )
        }
    };
    let mut extents = blocks.into_iter();
    let lists =
        names.into_iter().map(|(name, count)| (name, extents.by_ref().take(count).collect()));
    let blocks = lists.chain([("surfaces".into(), vec![(0, 0); count])]).collect();
    if let Some(folder) = place.and_then(Path::parent) {
        examples.iter_mut().for_each(|example| find_beside(example, folder));
    }
    let content = Content {
        examples,
        sets: SavedSets::default(),
        place: None,
        method: store::parse(method.to_string().as_bytes())?,
        cache: Cache { descriptors: 1, fitted: store::parse(fitted.to_string().as_bytes())? },
    };
    Ok(Header { content, blocks })
}

/// Such a file does not say where it was saved, but an example's path as it was given may lead from
/// there to a file that was moved along.
fn find_beside(example: &mut SavedExample, folder: &Path) {
    if matches!(&example.file, Some(SavedPath::Text(file)) if !Path::new(file).exists()) {
        let beside =
            crate::origin::located(&folder.join(&example.name)).ok().filter(|it| it.is_file());
        example.file = beside.as_deref().map(SavedPath::from).or(example.file.take());
    }
}
