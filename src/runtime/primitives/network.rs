//! Every primitive that reaches the network. `scheme/net/sockets.scm` is their only caller.

use std::net::{SocketAddr, ToSocketAddrs};
use std::rc::Rc;

use super::arguments::{narrow, text};
use super::{Function, Outcome};
use crate::primitive::family::Network;
use crate::runtime::port::{
    Connection, Content, Input, Listener, Output, Stream, cannot_open, explain, lacks_descriptors,
};
use crate::runtime::{Failure, Mutator, Value};

pub const fn definition(primitive: Network) -> Function {
    match primitive {
        Network::SetBlockedHook => |mutator, args| {
            mutator.hooks.blocked = args[0];
            Ok(Value::UNSPECIFIED)
        },
        Network::TcpListen => listen,
        Network::TcpAccept => accept,
        Network::TcpAddresses => |mutator, args| addresses(mutator, args).map_err(in_connect),
        Network::TcpConnect => connect,
        Network::TcpEstablished => established,
        Network::TcpClose => close,
        Network::LacksDescriptors => |_, _| Ok(lacks_descriptors().into()),
    }
}

fn in_connect(failure: Failure) -> Failure {
    failure.blamed_on("tcp-connect")
}

/// `args` are a host and a port number. Looking up a name holds up every thread.
fn resolve(args: &[Value]) -> Result<Vec<SocketAddr>, Failure> {
    let host = text(args[0])?;
    let port: u16 = narrow(args[1])
        .ok_or_else(|| Failure::expected("a port number from 0 to 65535", args[1]))?;
    let found = (host.as_str(), port).to_socket_addrs();
    Ok(found.map_err(|error| cannot_open(explain("find", &format!("{host:?}"), error)))?.collect())
}

fn addresses(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let owners = resolve(args)?.into_iter().map(|address| mutator.heap.resource(Rc::new(address)));
    let owners: Vec<_> = owners.collect();
    Ok(mutator.heap.list(&owners))
}

fn listen(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let mut bound = Err(Failure::expected("a host with an address", args[0]));
    for address in resolve(args)? {
        bound = bound.or_else(|_| Listener::bind(&mutator.ports, address));
    }
    let (listener, port) = bound?;
    let listener = mutator.heap.resource(Rc::new(listener));
    Ok(mutator.heap.cons(listener, usize::from(port).into()))
}

fn accept(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let listener = mutator.heap.resource_of::<Listener>(args[0]).expect("the library made it");
    Ok(ports(mutator, listener.accept()?, args[1]))
}

fn connect(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let peer = mutator.heap.resource_of::<SocketAddr>(args[0]).expect("the library made it");
    let connection = Connection::connect(&mutator.ports, *peer)?;
    Ok(ports(mutator, connection, args[1]))
}

fn ports(mutator: &mut Mutator, connection: Connection, binary: Value) -> Value {
    let content = if binary.is_true() { Content::Binary } else { Content::Textual };
    let connection = Rc::new(connection);
    let input = Stream::input(content, Input::socket(&mutator.ports, connection.clone(), content));
    let output = Stream::output(content, Output::socket(connection));
    let ports = [input, output].map(|port| mutator.heap.port_on(Rc::new(port)));
    mutator.heap.tuple(&ports)
}

fn established(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let connection = mutator.heap.shared_stream(args[0]).and_then(|port| port.connection());
    connection.expect("the library has just opened it").established().map_err(in_connect)?;
    Ok(Value::UNSPECIFIED)
}

fn close(mutator: &mut Mutator, args: &[Value]) -> Outcome {
    let unsuitable = || Failure::expected("a listener or a port of a connection", args[0]);
    if let Some(listener) = mutator.heap.resource_of::<Listener>(args[0]) {
        listener.close();
        return Ok(Value::UNSPECIFIED);
    }
    if mutator.heap.port(args[0]).ok_or_else(unsuitable)?.state().is_open {
        let stream = mutator.heap.shared_stream(args[0]).ok_or_else(unsuitable)?;
        stream.connection().ok_or_else(unsuitable)?.close();
        // Closing can fail only over unsent output, which is being dropped on purpose.
        stream.close().ok();
    }
    Ok(Value::UNSPECIFIED)
}
