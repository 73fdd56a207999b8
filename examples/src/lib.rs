//! Short programs that show each job: `cargo run --release -p shapevote-examples --example NAME`.

/// The Rust code of the README and the guides is compiled, and run unless it needs files.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/classify-and-search.md")]
    struct ClassifyAndSearch;
    #[doc = include_str!("../../docs/segmentation.md")]
    struct Segmentation;
    #[doc = include_str!("../../docs/from-pcl-and-opencv.md")]
    struct FromPclAndOpenCv;
}
