//! Classify and search 3D shapes by example.
//!
//! ```
//! use shapevote_eval::Family;
//! use shapevote_library::{Example, Library};
//!
//! let examples = Family::ALL[..3].iter().flat_map(|family| {
//!     let name = family.name();
//!     (0..3).map(move |seed| Example::new(format!("{name}-{seed}"), family.member(seed)).with_label(name))
//! });
//! let library = Library::train(examples)?;
//!
//! let shape = Family::ALL[1].member(99).into();
//! assert_eq!(library.classify(&shape)?.label, Family::ALL[1].name());
//! assert!(library.search(&shape, 2)?[0].example.name.starts_with(Family::ALL[1].name()));
//! # Ok::<(), shapevote_library::Error>(())
//! ```

mod answer;
mod catalogue;
mod compact;
mod describe;
mod error;
mod example;
mod fusion;
mod hough;
mod library;
mod method;
mod origin;
mod roster;
mod saved;
mod scene;
mod store;
mod trainer;

pub use answer::{Classification, LabelScore, Match, ShapeKind};
pub use describe::embed;
pub use error::Error;
pub use example::{Example, ExampleInfo};
pub use library::Library;
pub use method::{FusionOptions, HoughOptions, Method, SearchOptions, Source};
pub use origin::Staleness;
pub use scene::SceneObject;
pub use shapevote_features::{DESCRIPTOR_VERSION as EMBEDDING_VERSION, EMBEDDING_LEN};
pub use trainer::{Changes, Trainer};
