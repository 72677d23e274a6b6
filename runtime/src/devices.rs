//! The devices that a program can use, each thread's choice among them, and the end of the process.

use std::cell::Cell;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};

use crate::context::Context;
use crate::error::{ErrorKind, Fallible, Result};
use crate::gpu::{Adapter, DeviceInfo, adapters};

/// A handle to an open device, which any thread may use. Devices stay open until the process ends.
#[derive(Clone)]
pub struct Device {
    adapter: &'static Adapter,
    context: &'static Mutex<Context>,
}

/// OpenACC's internal control variables.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Selection {
    /// An `acc_device_t`.
    pub device_type: i32,
    pub number: usize,
    pub default_queue: i32,
}

pub(crate) const NONE: i32 = 0;
pub(crate) const DEFAULT: i32 = 1;
pub(crate) const HOST: i32 = 2;
pub(crate) const NOT_HOST: i32 = 4;
pub(crate) const NVIDIA: i32 = 5;
pub(crate) const RADEON: i32 = 8;

struct Entry {
    adapter: &'static Adapter,
    context: OnceLock<Mutex<Context>>,
}

static ENTRIES: OnceLock<Vec<Entry>> = OnceLock::new();

thread_local! {
    static SELECTION: Cell<Option<Selection>> = const { Cell::new(None) };
}

impl Device {
    /// The device that `ACC_DEVICE_NUM` or this thread's last `acc_set_device_num` names. By default, the best one.
    pub fn current() -> Result<Self> {
        Self::open(Selection::current()?.number)
    }

    /// The GPUs are numbered from 0, best first. A CPU is a device only where there is no GPU, or if `ACC_DEVICE_TYPE`
    /// is `cpu`.
    pub fn open(number: usize) -> Result<Self> {
        Ok(Self::numbered(number)?)
    }

    /// How many devices there are.
    pub fn count() -> usize {
        entries().len()
    }

    /// What this device is.
    pub fn info(&self) -> &'static DeviceInfo {
        &self.adapter.info
    }

    pub(crate) fn numbered(number: usize) -> Fallible<Self> {
        static OPENING: Mutex<()> = Mutex::new(());
        static EXIT_HANDLER: Once = Once::new();
        unsafe extern "C" {
            safe fn atexit(handler: extern "C" fn()) -> i32;
        }

        let Entry { adapter, context } = entry(number)?;
        if context.get().is_none() {
            let _one_at_a_time = OPENING.lock();
            if context.get().is_none() {
                let opened = Context::open(adapter)?;
                context.get_or_init(|| Mutex::new(opened));
                // Handlers run in reverse order, so this one comes before the driver's own.
                EXIT_HANDLER.call_once(|| _ = atexit(drain));
            }
        }
        Ok(Self { adapter, context: context.get().expect("it is open") })
    }

    /// The devices that have been used so far.
    pub(crate) fn all_open() -> impl Iterator<Item = Self> {
        let entries = ENTRIES.get().into_iter().flatten();
        entries.filter_map(|Entry { adapter, context }| Some(Self { adapter, context: context.get()? }))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'static, Context> {
        self.context.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.context, other.context)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Device").field(&self.info().name).finish()
    }
}

impl Selection {
    pub fn current() -> Fallible<Self> {
        match SELECTION.get() {
            Some(selection) => Ok(selection),
            None => Self::initial().inspect(|selection| selection.make_current()),
        }
    }

    /// What the environment asks for.
    pub fn initial() -> Fallible<Self> {
        let device_type = match setting("ACC_DEVICE_TYPE") {
            None => NOT_HOST,
            Some(value) => match device_type_named(&value) {
                Some(DEFAULT) => NOT_HOST,
                Some(device_type) => device_type,
                None => {
                    let expected = "host, not_host, gpu, cpu, nvidia, radeon or default";
                    return Err(ErrorKind::Environment { variable: "ACC_DEVICE_TYPE", value, expected });
                }
            },
        };
        let number = setting("ACC_DEVICE_NUM").map_or(Ok(0), |value| {
            value.parse().map_err(|_| ErrorKind::Environment {
                variable: "ACC_DEVICE_NUM",
                value,
                expected: "a number from 0",
            })
        })?;
        Ok(Self { device_type, number, default_queue: 0 })
    }

    pub fn make_current(self) {
        SELECTION.set(Some(self));
    }

    /// `None` for the host.
    pub fn device(self) -> Fallible<Option<Device>> {
        (self.device_type != HOST).then(|| Device::numbered(self.number)).transpose()
    }
}

/// The `acc_device_t` for a name in lower case.
pub(crate) fn device_type_named(name: &str) -> Option<i32> {
    match name.strip_prefix("acc_device_").unwrap_or(name) {
        "default" => Some(DEFAULT),
        "host" => Some(HOST),
        "not_host" | "gpu" | "cpu" => Some(NOT_HOST),
        "nvidia" => Some(NVIDIA),
        "radeon" => Some(RADEON),
        _ => None,
    }
}

/// Describes a device without opening it.
pub(crate) fn info(number: usize) -> Fallible<&'static DeviceInfo> {
    Ok(&entry(number)?.adapter.info)
}

fn entry(number: usize) -> Fallible<&'static Entry> {
    entries().get(number).ok_or_else(|| match entries().len() {
        0 => {
            let reason =
                |adapter: &Adapter| Some(format!("\n  {}: {}", adapter.info.name, adapter.info.problem.as_ref()?));
            ErrorKind::NoDevice { reasons: adapters().iter().filter_map(reason).collect() }
        }
        count => ErrorKind::NoSuchDevice { number, count },
    })
}

fn entries() -> &'static [Entry] {
    ENTRIES.get_or_init(|| {
        // A program that shares its work among all devices must not give the CPU an equal part.
        let usable = adapters().iter().filter(|adapter| adapter.is_usable);
        let is_cpu = setting("ACC_DEVICE_TYPE").as_deref() == Some("cpu")
            || usable.clone().all(|adapter| adapter.processor.is_cpu);
        let chosen = usable.filter(|adapter| adapter.processor.is_cpu == is_cpu);
        chosen.map(|adapter| Entry { adapter, context: OnceLock::new() }).collect()
    })
}

/// OpenACC's variables ignore case and surrounding space.
fn setting(variable: &str) -> Option<String> {
    Some(std::env::var_os(variable)?.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
}

/// Lets each device finish before its driver shuts down, and prints its profile.
extern "C" fn drain() {
    for device in Device::all_open() {
        // Another thread may be in the middle of a call.
        let Ok(mut context) = device.context.try_lock() else { continue };
        context.stream.cancel_downloads(0);
        // The program never waited for this work, so nothing rests on its success.
        _ = context.stream.finish();
        if let Some(profile) = &context.stream.profile {
            _ = write!(
                std::io::stderr(),
                "accport profile on {} ({})\n{profile}",
                device.info().name,
                device.info().driver
            );
        }
    }
}
