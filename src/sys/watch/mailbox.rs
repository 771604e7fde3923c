//! Passes one value at a time between two threads that take turns. std's channels would add 20 KB to the binary.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Mailbox<T> {
    value: Mutex<Option<T>>,
    arrival: Condvar,
}

impl<T> Mailbox<T> {
    /// The value before must have been taken.
    pub fn put(&self, value: T) {
        *self.lock() = Some(value);
        self.arrival.notify_one();
    }

    /// Waits for a value.
    pub fn take(&self) -> T {
        let mut place = self.lock();
        loop {
            if let Some(value) = place.take() {
                return value;
            }
            place = self
                .arrival
                .wait(place)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Mailbox {
            value: Mutex::new(None),
            arrival: Condvar::new(),
        }
    }
}
