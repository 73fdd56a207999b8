/// Any error of this crate, so that one `?` serves every call.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From [`geometry`](crate::geometry).
    #[error(transparent)]
    Geometry(#[from] crate::geometry::Error),
    /// From [`io`](crate::io).
    #[cfg(feature = "io")]
    #[error(transparent)]
    Io(#[from] crate::io::Error),
    /// From [`features`](crate::features).
    #[cfg(feature = "features")]
    #[error(transparent)]
    Features(#[from] crate::features::Error),
    /// From [`index`](crate::index).
    #[cfg(feature = "index")]
    #[error(transparent)]
    Index(#[from] crate::index::Error),
    /// From [`ism`](crate::ism).
    #[cfg(feature = "ism")]
    #[error(transparent)]
    Ism(#[from] crate::ism::Error),
    /// From [`library`](crate::library).
    #[cfg(feature = "library")]
    #[error(transparent)]
    Library(#[from] crate::library::Error),
    /// From [`detect`](crate::detect).
    #[cfg(feature = "detect")]
    #[error(transparent)]
    Detect(#[from] crate::detect::Error),
    /// From [`registration`](crate::registration).
    #[cfg(feature = "registration")]
    #[error(transparent)]
    Registration(#[from] crate::registration::Error),
    /// From [`maxtree`](crate::maxtree).
    #[cfg(feature = "maxtree")]
    #[error(transparent)]
    MaxTree(#[from] crate::maxtree::Error),
    /// From [`matching`](crate::matching).
    #[cfg(feature = "matching")]
    #[error(transparent)]
    Matching(#[from] crate::matching::Error),
    /// From [`shapetree`](crate::shapetree).
    #[cfg(feature = "shapetree")]
    #[error(transparent)]
    ShapeTree(#[from] crate::shapetree::Error),
    /// From [`eval`](crate::eval).
    #[cfg(feature = "eval")]
    #[error(transparent)]
    Eval(#[from] crate::eval::Error),
}
