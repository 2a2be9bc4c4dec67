//! Clients that wait for a sorted set to appear.
//!
//! No thread blocks. The command is put aside with the keys it wants, and its
//! connection runs nothing further. When a write creates one of those keys, the
//! waiting commands are run again, oldest first, for as long as the key lasts.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use redmarrow::{Dict, OrderIndex, Sds, score};

use crate::store::args::{Args, Saved};
use crate::store::error::{Done, Error, fail};
use crate::store::{Client, ClientId, Store};

/// One client's wait.
pub struct Waiting {
    command: Saved,
    /// Which of the command's words are keys.
    keys: Range<usize>,
    ticket: u64,
    timeout: Option<Instant>,
}

/// Everyone's waits.
#[derive(Default)]
pub struct Waiters {
    /// For each key, the clients in order of their tickets.
    queues: Dict<Sds, BTreeMap<u64, ClientId>>,
    timeouts: BTreeSet<(Instant, ClientId)>,
    /// Wanted keys that the running command has written.
    ready: VecDeque<Sds>,
    tickets: u64,
    pub clients: usize,
}

impl Waiters {
    /// Parks `client` until one of `args[keys]` is a sorted set.
    pub fn block(
        &mut self,
        client: &mut Client,
        args: Args,
        keys: Range<usize>,
        timeout: Option<Instant>,
    ) -> Done {
        self.queues.try_reserve(keys.len())?;
        self.tickets += 1;
        self.clients += 1;
        for &key in &args[keys.clone()] {
            let queue = self.queues.entry(key.into()).or_default();
            queue.insert(self.tickets, client.id);
        }
        self.timeouts.extend(timeout.map(|at| (at, client.id)));
        client.waiting = Some(Waiting {
            command: Saved::new(args),
            keys,
            ticket: self.tickets,
            timeout,
        });
        Ok(())
    }

    /// Ends a client's wait, if any, and returns the command.
    pub fn unblock(&mut self, client: &mut Client) -> Option<Saved> {
        let waiting = client.waiting.take()?;
        self.clients -= 1;
        for &key in &waiting.command.args()[waiting.keys] {
            if let Some(queue) = self.queues.get_mut(key) {
                queue.remove(&waiting.ticket);
                if queue.is_empty() {
                    self.queues.remove(key);
                }
            }
        }
        if let Some(at) = waiting.timeout {
            self.timeouts.remove(&(at, client.id));
        }
        Some(waiting.command)
    }

    pub fn touch(&mut self, key: &[u8]) {
        if self.queues.contains_key(key) {
            self.ready.push_back(key.into());
        }
    }

    pub fn next_timeout(&self) -> Option<Instant> {
        self.timeouts.first().map(|&(at, _)| at)
    }

    pub fn keys(&self) -> usize {
        self.queues.len()
    }

    fn first_for(&self, key: &[u8]) -> Option<ClientId> {
        self.queues.get(key)?.values().next().copied()
    }
}

impl<I: OrderIndex> Store<I> {
    /// Runs after a whole command or transaction, so that nobody is served an
    /// entry that the same transaction went on to remove.
    #[inline]
    pub(in crate::store) fn serve_waiters(&mut self) {
        while let Some(key) = self.waiters.ready.pop_front() {
            while let Some(id) = self.waiters.first_for(&key)
                && (self.keys.peek(&key)).is_some_and(|found| found.value().as_zset().is_ok())
            {
                self.woken.push(id);
                self.with_client(id, |store, client| {
                    let command = store.waiters.unblock(client).expect("it was queued");
                    store.dispatch(client, &command.args());
                });
            }
        }
    }

    pub fn time_out_waiters(&mut self, now: Instant) {
        while let Some(&(at, id)) = self.waiters.timeouts.first()
            && at <= now
        {
            self.woken.push(id);
            self.with_client(id, |store, client| {
                store.waiters.unblock(client);
                client.out.null_array();
            });
        }
    }
}

/// Turns seconds from now into a moment, or `None` for ever.
pub fn parse_timeout(seconds: &[u8], now_ms: i64) -> Result<Option<Instant>, Error> {
    let seconds = match score::parse(seconds) {
        // Redis reads a wider type, so these fail the checks below instead.
        Err(score::ParseError::OutOfRange) => score::parse_bound(seconds),
        parsed => parsed,
    };
    let seconds = seconds.or(fail("ERR timeout is not a float or out of range"))?;
    let ms = (seconds * 1000.0).ceil();
    if ms < 0.0 {
        return fail("ERR timeout is negative");
    }
    if now_ms.checked_add(ms as i64).is_none() {
        return fail("ERR timeout is out of range");
    }
    Ok(Instant::now()
        .checked_add(Duration::from_millis(ms as u64))
        .filter(|_| ms > 0.0))
}
