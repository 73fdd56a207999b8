//! ICP and the sampling under it, on generated shapes whose poses and surfaces are known.

mod icp;
mod shapes;
mod surfaces;
