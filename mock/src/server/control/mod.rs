//! The control API, under `/_mock`. Each request acts on the scope in its URL.

mod blocking;
mod routes;
mod tape;
mod viewer;

pub(super) use routes::build_router;
pub(super) use viewer::redirect_to_viewer;
