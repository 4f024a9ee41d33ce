//! One module per kind of step. To add a step, add a module here and a match arm in `dispatch.rs`.

mod dispatch;
mod exec;
mod http;
mod rpc;
mod run;
mod start;
mod stop;
mod wait;
mod write;

pub use dispatch::execute_steps;
pub use exec::iter_dependency_names;
