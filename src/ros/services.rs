//! The node's services: three for learning, three for the path, and the six through which `ros2 param` reads its settings.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ros2_client::parameters::{ParameterDescriptor, raw};
use ros2_client::qos::{History, WhenFull};
use ros2_client::rcl_interfaces::*;
use ros2_client::{Message, Name, ParameterValue, QosProfile, Server, ServiceMapping, ServiceTypeName};
use serde::{Deserialize, Serialize};
use toml::Value;

use super::graph::Graph;
use super::link::failed;
use super::spinner::Spinner;
use crate::geometry::Lean;
use crate::{LearningSwitches, Result};

/// An empty message has one byte.
#[derive(Clone, Deserialize, Serialize)]
struct TriggerRequest(u8);

#[derive(Deserialize, Serialize)]
struct TriggerResponse {
    success: bool,
    message: String,
}

impl Message for TriggerRequest {}
impl Message for TriggerResponse {}

struct ServiceHost<'a>(&'a mut Spinner, &'a Graph, ServiceMapping);

impl ServiceHost<'_> {
    fn serve<Request: Message + Clone + Send + 'static, Response: Message + Send + 'static>(
        &mut self,
        name: &str,
        (package, kind): (&str, &str),
        answer: impl Fn(Request) -> Response + Send + 'static,
    ) -> Result<()> {
        let Self(spinner, graph, mapping) = self;
        let name = Name::parse(&graph.names.resolve(&format!("~/{name}"))?).map_err(failed)?;
        let qos = QosProfile::publisher_default().reliability_reliable(WhenFull::Fail);
        let (qos, kind) = (qos.history(History::KeepLast { depth: 10 }), ServiceTypeName::new(package, kind));
        let server = spinner.link.node().create_server(*mapping, &name, &kind, qos.clone(), qos);
        spinner.add(server.map_err(failed)?, move |server: &Server<Request, Response>, _| {
            for (id, request) in std::iter::from_fn(|| server.receive_request().transpose()).flatten() {
                // A caller that takes no reply has its own time-out.
                let _ = server.send_response(id, answer(request));
            }
        })
    }
}

pub(super) fn offer(
    spinner: &mut Spinner,
    graph: &Graph,
    mapping: ServiceMapping,
    settings: &toml::Table,
) -> Result<()> {
    let mut host = ServiceHost(spinner, graph, mapping);
    let actions: [(_, _, fn(&LearningSwitches)); 6] = [
        ("pause_learning", "learning is paused", |switches| switches.is_paused.store(true, Relaxed)),
        ("resume_learning", "learning goes on", |switches| switches.is_paused.store(false, Relaxed)),
        ("reset_learning", "the road is forgotten", |switches| switches.must_reset.store(true, Relaxed)),
        ("lean_left", "the path leans left", |switches| switches.set_lean(Lean::Left)),
        ("lean_right", "the path leans right", |switches| switches.set_lean(Lean::Right)),
        ("lean_none", "the path does not lean", |switches| switches.set_lean(Lean::None)),
    ];
    for (name, outcome, act) in actions {
        let switches = Arc::clone(&graph.learning);
        host.serve(name, ("std_srvs", "Trigger"), move |_: TriggerRequest| {
            act(&switches);
            tracing::info!("{outcome}");
            TriggerResponse { success: true, message: outcome.into() }
        })?;
    }

    let mut parameters = BTreeMap::from([("use_sim_time".to_owned(), ParameterValue::Boolean(graph.uses_sim_time()))]);
    flatten("", settings, &mut parameters);
    let names: Vec<_> = parameters.keys().cloned().collect();
    let parameters = Arc::new(parameters);
    let reader = || {
        let parameters = Arc::clone(&parameters);
        move |name: &String| parameters.get(name).cloned().unwrap_or(ParameterValue::NotSet)
    };
    let kind = |name| ("rcl_interfaces", name);
    let refusal = || Err("roadseg reads its parameters only when it starts".to_owned()).into();

    host.serve("list_parameters", kind("ListParameters"), move |ListParametersRequest { prefixes, .. }| {
        let is_asked = |name: &&String| prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
        let names = names.iter().filter(is_asked).cloned().collect();
        ListParametersResponse { result: ListParametersResult { names, prefixes: Vec::new() } }
    })?;
    let get = reader();
    host.serve("get_parameters", kind("GetParameters"), move |GetParametersRequest { names }| GetParametersResponse {
        values: names.iter().map(|name| get(name).into()).collect(),
    })?;
    let get = reader();
    host.serve("get_parameter_types", kind("GetParameterTypes"), move |GetParameterTypesRequest { names }| {
        let values = names.iter().map(|name| ParameterValue::to_parameter_type_raw(&get(name))).collect();
        GetParameterTypesResponse { values }
    })?;
    let get = reader();
    host.serve("describe_parameters", kind("DescribeParameters"), move |DescribeParametersRequest { names }| {
        let describe = |name: &String| raw::ParameterDescriptor {
            description: "see launch/default.toml".into(),
            read_only: true,
            ..ParameterDescriptor::from_value(name, &get(name)).into()
        };
        DescribeParametersResponse { values: names.iter().map(describe).collect() }
    })?;
    host.serve("set_parameters", kind("SetParameters"), move |SetParametersRequest { parameter }| {
        SetParametersResponse { results: parameter.iter().map(|_| refusal()).collect() }
    })?;
    host.serve("set_parameters_atomically", kind("SetParametersAtomically"), move |_: SetParametersRequest| {
        SetParametersAtomicallyResponse { result: refusal() }
    })
}

/// A list is shown as its TOML text, since ROS has no lists of lists.
fn flatten(prefix: &str, table: &toml::Table, parameters: &mut BTreeMap<String, ParameterValue>) {
    for (key, value) in table {
        let value = match value {
            Value::Table(table) => {
                flatten(&format!("{prefix}{key}."), table, parameters);
                continue;
            }
            Value::Boolean(value) => ParameterValue::Boolean(*value),
            Value::Integer(value) => ParameterValue::Integer(*value),
            Value::Float(value) => ParameterValue::Double(*value),
            Value::String(text) => ParameterValue::String(text.clone()),
            other => ParameterValue::String(other.to_string()),
        };
        parameters.insert(format!("{prefix}{key}"), value);
    }
}
