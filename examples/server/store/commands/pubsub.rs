//! Publish and subscribe.
//!
//! Nothing is stored: PUBLISH appends the message to the replies of whoever
//! listens at that moment. A channel is one dict lookup, but every pattern has
//! to be tried.

use std::collections::BTreeSet;
use std::mem;

use redmarrow::{Dict, OrderIndex, Sds, glob};

use crate::store::args::{Args, Saved};
use crate::store::error::{Done, Error};
use crate::store::{Client, ClientId, Replies, Store};

/// The two kinds of subscription, as indexes into the arrays below.
pub const CHANNEL: usize = 0;
pub const PATTERN: usize = 1;

/// Who listens to each channel, and to each pattern.
pub type Audiences = [Dict<Sds, BTreeSet<ClientId>>; 2];

/// What one client listens to.
#[derive(Default)]
pub struct Subscriptions {
    pub names: [BTreeSet<Sds>; 2],
    pub echoes: Echoes,
}

/// A client's messages to itself, which must not land inside the reply being
/// written.
#[derive(Default)]
pub struct Echoes {
    pub messages: Vec<Saved>,
    bytes: usize,
}

impl Echoes {
    /// Keeps a message for `out`, and under the same limit.
    fn hold(&mut self, out: &mut Replies, message: Args) {
        if self.bytes > out.limit {
            return out.overflow();
        }
        let message = Saved::new(message);
        self.bytes += message.bytes();
        self.messages.push(message);
    }
}

impl Subscriptions {
    #[inline]
    pub fn len(&self) -> usize {
        self.names[CHANNEL].len() + self.names[PATTERN].len()
    }
}

impl<I: OrderIndex> Store<I> {
    fn leave(&mut self, kind: usize, name: &[u8], id: ClientId) {
        let audience = self.audiences[kind].get_mut(name);
        if audience.is_some_and(|audience| audience.remove(&id) && audience.is_empty()) {
            self.audiences[kind].remove(name);
        }
    }

    /// Ends all of a client's subscriptions, without telling it.
    pub(in crate::store) fn leave_all(&mut self, client: &mut Client) {
        for kind in [CHANNEL, PATTERN] {
            for name in mem::take(&mut client.subscriptions.names[kind]) {
                self.leave(kind, &name, client.id);
            }
        }
    }

    fn confirm(&self, client: &mut Client, action: &str, name: Option<&[u8]>) {
        let count = client.subscriptions.len();
        client.out.push(3);
        client.out.string(action);
        client.out.string_or_null(name);
        client.out.count(count);
        client.follow(&self.settings);
    }
}

pub fn subscribe<I: OrderIndex, const KIND: usize>(
    store: &mut Store<I>,
    client: &mut Client,
    args: Args,
) -> Done {
    store.audiences[KIND].try_reserve(args[1..].len())?;
    for &name in &args[1..] {
        let audience = store.audiences[KIND].entry(name.into()).or_default();
        audience.insert(client.id);
        client.subscriptions.names[KIND].insert(name.into());
        store.confirm(client, ["subscribe", "psubscribe"][KIND], Some(name));
    }
    Ok(())
}

pub fn unsubscribe<I: OrderIndex, const KIND: usize>(
    store: &mut Store<I>,
    client: &mut Client,
    args: Args,
) -> Done {
    let action = ["unsubscribe", "punsubscribe"][KIND];
    let names: Vec<Sds> = match &args[1..] {
        [] => client.subscriptions.names[KIND].iter().cloned().collect(),
        named => named.iter().map(|&name| name.into()).collect(),
    };
    for name in &names {
        client.subscriptions.names[KIND].remove(name);
        store.leave(KIND, name, client.id);
        store.confirm(client, action, Some(name));
    }
    if names.is_empty() {
        store.confirm(client, action, None);
    }
    Ok(())
}

pub fn publish<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, args: Args) -> Done {
    let (channel, payload) = (args[1], args[2]);
    let mut receivers = 0;
    let mut send = |audience: &BTreeSet<ClientId>, message: &[&[u8]]| {
        receivers += audience.len();
        for id in audience {
            if *id == client.id {
                client.subscriptions.echoes.hold(&mut client.out, message);
            } else if let Some(listener) = store.clients.get_mut(id) {
                if listener.out.is_over_limit() {
                    listener.out.overflow();
                    continue;
                }
                deliver(&mut listener.out, message);
                store.woken.push(*id);
            }
        }
    };
    if let Some(audience) = store.audiences[CHANNEL].get(channel) {
        send(audience, &[b"message", channel, payload]);
    }
    for (pattern, audience) in &store.audiences[PATTERN] {
        if matches(pattern, channel) {
            send(audience, &[b"pmessage", pattern, channel, payload]);
        }
    }
    client.out.count(receivers);
    Ok(())
}

/// Unlike in KEYS, a lone star does not take the empty name.
fn matches(pattern: &[u8], channel: &[u8]) -> bool {
    glob::matches(pattern, channel) && (pattern.is_empty() || !channel.is_empty())
}

pub fn deliver(out: &mut Replies, message: Args) {
    out.push(message.len());
    message.iter().for_each(|part| out.string(part));
}

pub fn channels<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, args: Args) -> Done {
    if args.len() > 3 {
        let before = "ERR unknown subcommand or wrong number of arguments for '";
        return Err(Error::around(before, args[1], "'. Try PUBSUB HELP."));
    }
    let wanted = |name: &&Sds| (args.get(2)).is_none_or(|pattern| matches(pattern, name));
    let names: Vec<&Sds> = store.audiences[CHANNEL].keys().filter(wanted).collect();
    client.out.strings(names);
    Ok(())
}

pub fn numsub<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, args: Args) -> Done {
    client.out.array(args[2..].len() * 2);
    for &channel in &args[2..] {
        let audience = store.audiences[CHANNEL].get(channel);
        client.out.string(channel);
        client.out.count(audience.map_or(0, BTreeSet::len));
    }
    Ok(())
}

pub fn numpat<I: OrderIndex>(store: &mut Store<I>, client: &mut Client, _: Args) -> Done {
    client.out.count(store.audiences[PATTERN].len());
    Ok(())
}
