//! What Linux says of a node's process and folder.

use std::path::Path;
use std::time::Duration;

use daybook_tests::{Node, files_under};

/// The kernel's unit for user space is fixed at a hundredth of a second.
const TICK: Duration = Duration::from_millis(10);

pub fn cpu_time(node: &Node) -> Duration {
    let stat = read(node, "stat");
    let fields = stat.rsplit_once(") ").expect("the name ends").1.split(' ');
    TICK * fields.skip(11).take(2).map(|ticks| ticks.parse::<u32>().expect("ticks are a number")).sum()
}

/// A line of `/proc/PID/status`, such as `VmHWM` for the most so far.
pub fn resident_mib(node: &Node, name: &str) -> f64 {
    let status = read(node, "status");
    let line = status.lines().find(|line| line.starts_with(name)).expect("the status has it");
    line.split_whitespace().nth(1).and_then(|kib| kib.parse::<f64>().ok()).expect("it is a number") / 1024.0
}

pub fn disk_bytes(folder: &Path) -> u64 {
    files_under(folder).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

fn read(node: &Node, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{}/{file}", node.process_id())).expect("the node runs, on Linux")
}
