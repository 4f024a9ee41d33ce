//! Prints Markdown tables one row at a time.

/// The columns of a table whose rows are printed by [`print_goal_row`].
pub const GOAL_COLUMNS: &[&str] = &["Measure", "Goal", "Result", "Met"];

/// Prints a heading, a paragraph and the table header.
pub fn begin_section(title: &str, description: &str, columns: &[&str]) {
    println!("### {title}\n\n{description}\n");
    print_header(columns);
}

/// Prints the header row and the delimiter row.
pub fn print_header(columns: &[&str]) {
    print_row(columns);
    println!("|{}", "---|".repeat(columns.len()));
}

/// Prints one row.
pub fn print_row(cells: &[impl AsRef<str>]) {
    println!("| {} |", cells.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" | "));
}

/// Prints the blank line that ends a table.
pub fn end_table() {
    println!();
}

/// Prints a row with the cells of [`GOAL_COLUMNS`].
pub fn print_goal_row(metric: &str, goal: &str, result: &str, is_met: bool) {
    print_row(&[metric, goal, result, format_goal_status(is_met)]);
}

/// Returns the text of a "Met" cell.
pub fn format_goal_status(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}
