//! Triggers a rebuild when a file is added to an embedded directory, which `include_dir!` does not track.

fn main() {
    println!("cargo::rerun-if-changed=kit");
    println!("cargo::rerun-if-changed=drivers");
}
