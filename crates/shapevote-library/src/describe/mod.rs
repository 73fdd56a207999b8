//! From a shape to rows of bytes that can be compared. Nothing here depends on a library, so
//! examples are described once.

mod layout;
mod spoil;
mod subject;
mod uncut;

pub(crate) use self::layout::{Description, Field, scan_summary, signature_from, values_of};
pub(crate) use self::spoil::{Copier, Damage};
pub use self::subject::embed;
pub(crate) use self::subject::{SIMULATED_SCANS, Subject};
pub(crate) use self::uncut::is_uncut;
