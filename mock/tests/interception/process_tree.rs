//! The lifetime of the command's process tree, and its use of a terminal.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process, kill_process_group, pidfd_open, pidfd_send_signal};

use crate::fixtures::*;

const EXIT_TIMEOUT_SECONDS: i64 = 20;

fn open_process(pid: &str) -> OwnedFd {
    pidfd_open(Pid::from_raw(pid.parse().unwrap()).unwrap(), PidfdFlags::empty()).unwrap()
}

/// Returns whether `process` exits within `timeout_seconds`.
fn wait_for_exit(process: &OwnedFd, timeout_seconds: i64) -> bool {
    let timeout = Timespec { tv_sec: timeout_seconds, tv_nsec: 0 };
    poll(&mut [PollFd::new(process, PollFlags::IN)], Some(&timeout)).unwrap() == 1
}

#[test]
fn killing_mock_terminates_the_process_tree_and_removes_the_ca() {
    run_isolated(|| {
        // The command, its child, an orphan in another session, and a child that ignores SIGTERM.
        let script = r#"echo $MOCK_CA_FILE; echo $PPID; echo $$
            sleep 60 & echo $!
            (setsid sh -c 'echo $$; exec sleep 60' &)
            sh -c 'trap "" TERM; echo $$; exec sleep 60' &
            wait"#;
        for (signal, is_for_group) in [(Signal::KILL, false), (Signal::KILL, true), (Signal::TERM, false)] {
            let mut mock = build_run_command(&[], script).process_group(0).stdout(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(mock.stdout.take().unwrap()).lines().map(Result::unwrap);
            let ca_file = lines.next().unwrap();
            let processes: Vec<_> = lines.take(5).map(|pid| open_process(&pid)).collect();
            assert_eq!(processes.iter().filter(|process| !wait_for_exit(process, 0)).count(), 5);
            let did_ca_file_exist = Path::new(&ca_file).exists();

            let pid = Pid::from_child(&mock);
            if is_for_group { kill_process_group(pid, signal) } else { kill_process(pid, signal) }.unwrap();
            mock.wait().unwrap();
            for (index, process) in processes.iter().enumerate() {
                assert!(wait_for_exit(process, EXIT_TIMEOUT_SECONDS), "process {index} survived {signal:?}");
            }
            assert!(did_ca_file_exist && !Path::new(&ca_file).exists());
        }
    });
}

#[test]
fn daemon_outlives_a_command_that_exits_normally() {
    run_isolated(|| {
        let daemon = open_process(&read_stdout(&mut build_run_command(&[], "sleep 60 >/dev/null 2>&1 & echo $!")));
        assert!(!wait_for_exit(&daemon, 0));
        pidfd_send_signal(&daemon, Signal::KILL).unwrap();
        assert!(wait_for_exit(&daemon, EXIT_TIMEOUT_SECONDS));
    });
}

#[test]
fn command_reads_the_terminal_and_receives_ctrl_c_once() {
    run_isolated(|| {
        let program = r#"
            let count = 0;
            process.on("SIGINT", () => console.log(`interrupt ${++count}`));
            require("readline").createInterface({ input: process.stdin, terminal: false }).on("line", (line) => {
                console.log(`read ${line} after ${count}`);
                if (line === "last") process.exit(7);
            });"#;
        std::fs::write("program.cjs", program).unwrap();
        let mut terminal = Command::new("script");
        terminal.args(["--quiet", "--return", "--command", r#"exec "$MOCK" run -- node program.cjs"#, "/dev/null"]);
        let mut terminal =
            terminal.env("MOCK", MOCK_BINARY).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut terminal_input = terminal.stdin.take().unwrap();
        let mut lines = BufReader::new(terminal.stdout.take().unwrap()).lines().map(Result::unwrap);
        for (input, prefix, expected) in
            [("first\n", "read ", "first after 0"), ("\x03", "interrupt ", "1"), ("last\n", "read ", "last after 1")]
        {
            terminal_input.write_all(input.as_bytes()).unwrap();
            let text = lines.find_map(|line| Some(line.split_once(prefix)?.1.trim().to_owned()));
            assert_eq!(text.as_deref(), Some(expected));
        }
        assert_eq!(terminal.wait().unwrap().code(), Some(7));
    });
}
