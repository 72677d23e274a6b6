//! What can go wrong at run time.

use std::fmt;

/// The result of a call to the runtime.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, and the directive or routine that met it.
#[derive(Debug)]
pub struct Error {
    position: Option<String>,
    kind: Box<ErrorKind>,
}

/// The cause of an [`Error`]. Each `data` is a section as the user would write it, with its host addresses.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    #[error("no Vulkan device can run kernels{reasons}\n{INSTALL}")]
    NoDevice { reasons: String },
    #[error("there is no device number {number}: {count} found, numbered from 0")]
    NoSuchDevice { number: usize, count: usize },
    #[error("{variable}={value} is not valid: expected {expected}")]
    Environment { variable: &'static str, value: String, expected: &'static str },
    #[error("{data} is not present on the device")]
    NotPresent { data: String },
    #[error("{data} is only partly present on the device, which holds {present}")]
    PartlyPresent { data: String, present: String },
    #[error("out of device memory for {data}: {used} of {total} bytes are in use")]
    OutOfMemory { data: String, used: u64, total: u64 },
    #[error("the {bytes} bytes at {address:#x} are not within one allocation of device memory")]
    NotDeviceMemory { address: u64, bytes: u64 },
    #[error("`{name}[{first}:{count}]` is needed, but `{name}` has {len} elements")]
    OutOfRange { name: &'static str, first: i128, count: i128, len: usize },
    #[error("{0}")]
    Misuse(String),
    #[error("cannot compile the kernel `{kernel}`: {reason}")]
    Shader { kernel: &'static str, reason: String },
    #[error("the kernel `{kernel}` needs {feature}, which {device} lacks\n{INSTALL}")]
    Unsupported { kernel: &'static str, feature: &'static str, device: String },
    #[error(
        "this version of lavapipe cut a kernel's loops short after 65,535 iterations, so its results are wrong\n{INSTALL}"
    )]
    LoopsCutShort,
    #[error("the device failed: {0}")]
    Driver(String),
}

const INSTALL: &str = "help: install your GPU's Vulkan driver. Without a GPU, install lavapipe from Mesa 25 or later:\n    \
    micromamba create -p ~/.local/share/accport/tools -c conda-forge mesa-lavapipe libvulkan-loader\n\
    (`install` in place of `create` if that folder exists), or the package mesa-vulkan-drivers of Debian 13 or later";

/// The result of the layers below a site, which do not know its position.
pub(crate) type Fallible<T = ()> = Result<T, ErrorKind>;

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The directive's `file:line`, or the routine's name.
    pub fn position(&self) -> Option<&str> {
        self.position.as_deref()
    }
}

impl ErrorKind {
    pub(crate) fn at(self, position: &str) -> Error {
        Error { position: Some(position.to_owned()), kind: Box::new(self) }
    }

    pub(crate) fn driver(error: impl fmt::Display) -> Self {
        Self::Driver(error.to_string())
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { position: None, kind: Box::new(kind) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(f, "{position}: ")?;
        }
        self.kind.fmt(f)
    }
}

impl std::error::Error for Error {}
