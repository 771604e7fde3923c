//! A supervisor runs routines one at a time, for the run at the other end of a socket.
//!
//! It is a second process of this program, which adopts all that a routine starts. It has a session of its own and holds
//! the run lock too, so when the run is killed it cleans up before another begins. In a library's host it is a thread.

use super::Host;
use super::execute::Executor;
use super::job::{Job, Setup};
use crate::json::{self, Json};
use crate::results::execution::Execution;
use crate::results::lock::RunLock;
use crate::sandbox::scratch::Scratch;
use crate::sys::process;
use crate::sys::signals::Signals;
use crate::sys::streams::wait_readable;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::thread::JoinHandle;

/// The argument with which the program becomes a supervisor.
pub const ARGUMENT: &str = "--as-supervisor";

/// The run's end of a supervisor. Dropping it stops whatever runs there, and waits until that is done.
pub struct Supervisor {
    channel: Channel,
    worker: Option<Worker>,
    /// Why it cannot watch writes.
    pub obstacle: Option<String>,
    _scratch: Scratch,
}

enum Worker {
    Process(Child),
    Thread(JoinHandle<()>),
}

struct Channel(BufReader<UnixStream>);

impl Supervisor {
    /// `setup.scratch` is the path of `scratch`.
    pub fn start(
        setup: &Setup,
        scratch: Scratch,
        lock: &RunLock,
        host: Host,
    ) -> io::Result<Supervisor> {
        let (ours, theirs) = UnixStream::pair()?;
        // A program that runs under an emulator cannot start itself, so it gets a thread, as a library does.
        let child = if host.is_program() {
            start_process(setup, &theirs, lock).ok()
        } else {
            None
        };
        let worker = match child {
            Some(child) => {
                drop(theirs);
                Worker::Process(child)
            }
            None => Worker::Thread(
                std::thread::Builder::new().spawn(move || drop(serve(theirs, None)))?,
            ),
        };
        let channel = Channel(BufReader::new(ours));
        let mut supervisor = Supervisor {
            channel,
            worker: Some(worker),
            obstacle: None,
            _scratch: scratch,
        };
        supervisor.channel.send(&setup.to_json())?;
        supervisor.obstacle = supervisor.channel.receive()?.into_string();
        Ok(supervisor)
    }

    pub fn assign(&self, job: &Job) -> io::Result<()> {
        self.channel.send(&job.to_json())
    }

    /// What became of the job, once [`Supervisor::as_fd`] is readable. `None` if the supervisor was stopped.
    pub fn execution(&mut self) -> Option<Execution> {
        Execution::from_json(self.channel.receive().ok()?)
    }

    /// Tells it to stop without waiting, so that several can clean up at once.
    pub fn dismiss(&self) {
        let _ = self.channel.0.get_ref().shutdown(Shutdown::Both);
    }
}

impl AsFd for Supervisor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.as_fd()
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.dismiss();
        match self.worker.take() {
            Some(Worker::Process(mut child)) => drop(child.wait()),
            Some(Worker::Thread(thread)) => drop(thread.join()),
            None => {}
        }
    }
}

impl Channel {
    fn send(&self, message: &Json) -> io::Result<()> {
        self.0
            .get_ref()
            .write_all((message.line() + "\n").as_bytes())
    }

    fn receive(&mut self) -> io::Result<Json> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line)?;
        json::parse(&line).map_err(|_| io::ErrorKind::UnexpectedEof.into())
    }

    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.get_ref().as_fd()
    }
}

/// The socket goes down as its standard input, and the lock as its standard output.
fn start_process(setup: &Setup, socket: &UnixStream, lock: &RunLock) -> io::Result<Child> {
    let mut command = process::own_command()?;
    for name in &setup.removed {
        command.env_remove(name);
    }
    command
        .arg(ARGUMENT)
        .stdin(OwnedFd::from(socket.try_clone()?));
    command
        .stdout(lock.share()?)
        .stderr(Stdio::from(process::null_input()?))
        .spawn()
}

/// The whole life of a supervisor process. On any error the socket closes, which is how the run hears of it.
pub fn serve_as_process() -> io::Result<()> {
    process::start_session();
    process::become_reaper();
    // Under this name `pkill routines` leaves it to clean up.
    process::hide(c"routine-watch");
    let signals = Signals::catch(true)?;
    serve(
        io::stdin().as_fd().try_clone_to_owned()?.into(),
        Some(&signals),
    )
}

fn serve(socket: UnixStream, signals: Option<&Signals>) -> io::Result<()> {
    let mut channel = Channel(BufReader::new(socket));
    let setup = Setup::from_json(channel.receive()?).ok_or(io::ErrorKind::InvalidData)?;
    let executor = Executor::new(setup, signals)?;
    channel.send(&executor.obstacle().into())?;
    while signals.is_none_or(|signals| signals.stop_request().is_none()) {
        executor.prepare();
        if !wait_readable(&[Some(channel.as_fd()), signals.map(AsFd::as_fd)], None)[0] {
            signals.inspect(|signals| signals.acknowledge());
            continue;
        }
        let job = Job::from_json(channel.receive()?).ok_or(io::ErrorKind::InvalidData)?;
        let Some(execution) = executor.execute(job, channel.as_fd()) else {
            break;
        };
        channel.send(&execution.to_json())?;
    }
    Ok(())
}
