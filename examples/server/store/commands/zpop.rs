//! Taking entries off either end of a sorted set, at once or when there are some.

use std::ops::Range;
use std::time::Instant;

use redmarrow::{OrderIndex, Sds};

use super::blocking::parse_timeout;
use crate::store::args::{Args, Word};
use crate::store::error::{Done, Error, SYNTAX};
use crate::store::{Client, Store};

/// Which end to take from.
pub const MIN: bool = false;
pub const MAX: bool = true;

/// A key, and the entries that were taken from it.
type Popped<'a> = (&'a [u8], Vec<(Sds, f64)>);

/// Takes up to `count` entries from the first of `keys` that exists.
fn pop<'a, I: OrderIndex>(
    store: &mut Store<I>,
    keys: Args<'a>,
    end: bool,
    count: usize,
) -> Result<Option<Popped<'a>>, Error> {
    for &key in keys {
        if let Some(mut set) = store.keys.zset_mut(key)? {
            let entries = match (end, set.len().saturating_sub(count)) {
                (MIN, _) => set.drain_by_rank(..count).collect(),
                (MAX, kept) => set.drain_by_rank(kept..).rev().collect(),
            };
            return Ok(Some((key, entries)));
        }
    }
    Ok(None)
}

/// What a blocking command does when all of its keys are missing.
fn wait<I: OrderIndex>(
    store: &mut Store<I>,
    client: &mut Client,
    args: Args,
    keys: Range<usize>,
    timeout: Option<Instant>,
) -> Done {
    if client.in_exec {
        client.out.null_array();
        Ok(())
    } else {
        store.waiters.block(client, args, keys, timeout)
    }
}

pub fn zpop<I: OrderIndex, const END: bool>(
    store: &mut Store<I>,
    client: &mut Client,
    args: Args,
) -> Done {
    let count = match &args[2..] {
        [] => None,
        [count] => Some(count.at_least(0, "ERR value is out of range, must be positive")?),
        _ => return Err(SYNTAX),
    };
    let (_, entries) = pop(store, &args[1..2], END, count.unwrap_or(1))?.unwrap_or_default();
    match (count, &entries[..]) {
        (None, [(member, score)]) => client.out.scored(member, *score),
        _ => client.out.entries(entries.into_iter()),
    }
    Ok(())
}

pub fn bzpop<I: OrderIndex, const END: bool>(
    store: &mut Store<I>,
    client: &mut Client,
    args: Args,
) -> Done {
    let keys = 1..args.len() - 1;
    let timeout = parse_timeout(args[keys.end], store.keys.now_ms())?;
    match pop(store, &args[keys.clone()], END, 1)? {
        Some((key, entries)) => {
            client.out.array(3);
            client.out.string(key);
            client.out.string(&entries[0].0);
            client.out.score(entries[0].1);
        }
        None => wait(store, client, args, keys, timeout)?,
    }
    Ok(())
}

/// Reads `numkeys key ... MIN|MAX [COUNT count]` from `args[at..]`.
fn parse_multi(args: Args, at: usize) -> Result<(Range<usize>, bool, usize), Error> {
    let len = args[at].at_least(1, "ERR numkeys should be greater than 0")?;
    let keys = at + 1..(at + 1).saturating_add(len);
    let (end, options) = match args.get(keys.end..) {
        Some([end, options @ ..]) if end.is("min") => (MIN, options),
        Some([end, options @ ..]) if end.is("max") => (MAX, options),
        _ => return Err(SYNTAX),
    };
    let (count, rest) = match options {
        [option, count, rest @ ..] if option.is("count") => (
            count.at_least(1, "ERR count should be greater than 0")?,
            rest,
        ),
        _ => (1, options),
    };
    rest.is_empty().then_some((keys, end, count)).ok_or(SYNTAX)
}

fn reply_multi(client: &mut Client, (key, entries): Popped) {
    client.out.array(2);
    client.out.string(key);
    client.out.array(entries.len());
    for (member, score) in entries {
        client.out.scored(&member, score);
    }
}

pub fn zmpop<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, args: Args) -> Done {
    let (keys, end, count) = parse_multi(args, 1)?;
    match pop(store, &args[keys], end, count)? {
        Some(popped) => reply_multi(client, popped),
        None => client.out.null_array(),
    }
    Ok(())
}

pub fn bzmpop<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, args: Args) -> Done {
    let (keys, end, count) = parse_multi(args, 2)?;
    let timeout = parse_timeout(args[1], store.keys.now_ms())?;
    match pop(store, &args[keys.clone()], end, count)? {
        Some(popped) => reply_multi(client, popped),
        None => wait(store, client, args, keys, timeout)?,
    }
    Ok(())
}
