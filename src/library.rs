//! Running routines from another program. Nothing here forks, catches a signal or changes the environment.

use crate::cli;
use crate::error::Result;
use crate::run::{Ended, Event, Host, Options, Run};

impl Run<'_> {
    /// Runs the selected routines and records their results. Each job is supervised by a thread of the calling process.
    ///
    /// What a routine leaves running is stopped only if it stayed in the routine's process group. `{routines} check`
    /// runs in this process; with any other arguments, `{routines}` is the `routines` on `PATH`.
    pub fn execute(self, options: &Options, tell: &mut dyn FnMut(Event)) -> Result<Ended> {
        self.carry_out(options, Host::Library(cli::run_check), tell)
    }
}
