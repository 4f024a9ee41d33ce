//! Errors of the JSON reader.

use std::fmt::{self, Display};

use crate::model::HttpError;

/// The result of a reader operation.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A syntax or schema error. Boxed, so that the reader's results fit in registers.
#[derive(Debug)]
pub struct Error(Box<ErrorDetail>);

#[derive(Debug)]
enum ErrorDetail {
    Syntax {
        reason: String,
        offset: usize,
    },
    /// Valid JSON with an unexpected type or value. Each enclosing value prepends its segment to `path`.
    Schema {
        reason: String,
        path: String,
    },
}

impl Error {
    /// Creates a syntax error at the byte `offset`.
    #[cold]
    pub(super) fn from_syntax(reason: impl Display, offset: usize) -> Self {
        let reason = reason.to_string();
        Self(Box::new(ErrorDetail::Syntax { reason, offset }))
    }

    /// Creates a schema error for the current value.
    #[cold]
    pub fn from_schema_violation(reason: impl Display) -> Self {
        let (reason, path) = (reason.to_string(), String::new());
        Self(Box::new(ErrorDetail::Schema { reason, path }))
    }

    /// Creates a schema error for the missing required `field`.
    #[cold]
    pub fn from_missing_field(field: &str) -> Self {
        Self::from_schema_violation("this field is required").prepend_field(field)
    }

    /// Prepends the object key `key` to the error's path.
    #[cold]
    pub fn prepend_field(self, key: &str) -> Self {
        self.prepend_path_segment(format_args!(".{key}"))
    }

    /// Prepends the array index `index` to the error's path.
    #[cold]
    pub(super) fn prepend_index(self, index: usize) -> Self {
        self.prepend_path_segment(format_args!("[{index}]"))
    }

    fn prepend_path_segment(mut self, segment: fmt::Arguments) -> Self {
        if let ErrorDetail::Schema { path, .. } = &mut *self.0 {
            *path = format!("{segment}{path}");
        }
        self
    }

    /// Returns the JSON path of the invalid value, such as `messages[2].role`.
    fn get_path(&self) -> Option<&str> {
        match &*self.0 {
            ErrorDetail::Schema { path, .. } if !path.is_empty() => Some(path.trim_start_matches('.')),
            _ => None,
        }
    }

    /// Formats the error. `root_name` names the document, for errors that have no path.
    pub fn format_message(&self, root_name: &str) -> String {
        match &*self.0 {
            ErrorDetail::Syntax { reason, offset } => {
                format!("{root_name} is not valid JSON: {reason} at byte {offset}")
            }
            ErrorDetail::Schema { reason, .. } => format!("{}: {reason}", self.get_path().unwrap_or(root_name)),
        }
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        HttpError {
            param: error.get_path().map(str::to_owned),
            ..HttpError::new_bad_request(error.format_message("the body"))
        }
    }
}
