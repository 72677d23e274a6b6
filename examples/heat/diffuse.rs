//! Uses the Rust port of heat.c. docs/rust.md says how to run it.

use heat::{Device, Result, diffuse, hottest};

fn main() -> Result<()> {
    let mut rod = vec![0.0; 101];
    rod[50] = 256.0;

    // A vector is copied to the device and back.
    diffuse(101, 1, 0.25, &mut rod, &mut [0.0; 101])?;
    println!("{:?}", &rod[48..53]);

    // A buffer stays on the device between calls.
    let device = Device::current()?;
    let (mut resident, mut spare) = (device.upload(&rod)?, device.zeroed(101)?);
    for _ in 0..2 {
        diffuse(101, 1, 0.25, &mut resident, &mut spare)?;
        println!("{}", hottest(101, &resident)?);
    }

    // An array that is too short is an error.
    if let Err(error) = hottest(101, &rod[..100]) {
        println!("{}", error.kind());
    }
    Ok(())
}
