//! Every primitive that reaches the network. `scheme/net/sockets.scm` is their only caller.

use std::net::{SocketAddr, ToSocketAddrs};
use std::rc::Rc;

use super::arguments::{narrow, text};
use super::{Function, Outcome};
use crate::primitive::family::Network;
use crate::runtime::port::{
    Connection, Content, Input, Listener, Output, Port, cannot_open, explain, lacks_descriptors,
};
use crate::runtime::{Failure, Runtime, Value};

pub const fn definition(primitive: Network) -> Function {
    match primitive {
        Network::SetBlockedHook => |runtime, args| {
            runtime.blocked_hook = args[0];
            Ok(Value::UNSPECIFIED)
        },
        Network::TcpListen => listen,
        Network::TcpAccept => accept,
        Network::TcpAddresses => |runtime, args| addresses(runtime, args).map_err(in_connect),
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

fn addresses(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let owners = resolve(args)?.into_iter().map(|address| runtime.heap.resource(Rc::new(address)));
    let owners: Vec<_> = owners.collect();
    Ok(runtime.heap.list(&owners))
}

fn listen(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let mut bound = Err(Failure::expected("a host with an address", args[0]));
    for address in resolve(args)? {
        bound = bound.or_else(|_| Listener::bind(runtime, address));
    }
    let (listener, port) = bound?;
    let listener = runtime.heap.resource(Rc::new(listener));
    Ok(runtime.heap.cons(listener, usize::from(port).into()))
}

fn accept(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let listener = runtime.heap.resource_of::<Listener>(args[0]).expect("the library made it");
    Ok(ports(runtime, listener.accept()?, args[1]))
}

fn connect(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let peer = runtime.heap.resource_of::<SocketAddr>(args[0]).expect("the library made it");
    let connection = Connection::connect(runtime, *peer)?;
    Ok(ports(runtime, connection, args[1]))
}

fn ports(runtime: &mut Runtime, connection: Connection, binary: Value) -> Value {
    let content = if binary.is_true() { Content::Binary } else { Content::Textual };
    let connection = Rc::new(connection);
    let input = Port::input(content, Input::socket(connection.clone(), content));
    let output = Port::output(content, Output::socket(connection));
    let ports = [input, output].map(|port| runtime.heap.resource(Rc::new(port)));
    runtime.heap.tuple(&ports)
}

fn established(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let connection = runtime.heap.resource_of::<Port>(args[0]).and_then(|port| port.connection());
    connection.expect("the library has just opened it").established().map_err(in_connect)?;
    Ok(Value::UNSPECIFIED)
}

fn close(runtime: &mut Runtime, args: &[Value]) -> Outcome {
    let unsuitable = || Failure::expected("a listener or a port of a connection", args[0]);
    if let Some(listener) = runtime.heap.resource_of::<Listener>(args[0]) {
        listener.close();
        return Ok(Value::UNSPECIFIED);
    }
    let port = runtime.heap.resource_of::<Port>(args[0]).ok_or_else(unsuitable)?;
    if port.is_open() {
        port.connection().ok_or_else(unsuitable)?.close();
        // That can only complain of the output that is being dropped.
        port.close().ok();
    }
    Ok(Value::UNSPECIFIED)
}
