//! JSON-RPC and MCP: the revisions that begin with a handshake, and the stateless one.

use super::runs::Running;
use super::tools::{self, Action, TOOLS};
use crate::error::Result;
use crate::json::{Json, Value, object, quote};
use crate::repo::Project;
use crate::{VERSION, agents};

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
const UNKNOWN_METHOD: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const UNSUPPORTED_VERSION: i64 = -32022;

const STATELESS: &str = "2026-07-28";
/// Newest first.
const HANDSHAKES: [&str; 4] = ["2025-11-25", "2025-06-18", WITH_BATCHES, "2024-11-05"];
const WITH_BATCHES: &str = "2025-03-26";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const CACHE_MS: i64 = 3_600_000;
const INSTRUCTIONS: &str = "routines keeps recurring work with this git clone, whichever agent or account opens it. \
    RoutinesStatus shows the results of the repository's read-only checks, and RoutinesRun runs them. CronCreate, \
    CronList and CronDelete manage scheduled prompts that outlive this session, unlike an agent's built-in cron tools.";

pub struct Server<'a> {
    pub project: &'a Project,
    handshake: Option<&'static str>,
}

pub enum Answer {
    Nothing,
    Now(Json),
    Later(Running),
    /// Stop the request with this id.
    Cancel(Json),
}

/// What a response needs to know of its request.
pub struct Request {
    pub id: Json,
    is_stateless: bool,
}

/// An error response. An id that could not be read is left out.
pub fn failure(id: Option<&Json>, code: i64, message: &str) -> Json {
    error_response(id, object! {"code": code, "message": message})
}

/// A message's id, if it is a string or a whole number.
pub fn id_of(message: &Json) -> Option<&Json> {
    message.get("id").filter(|id| {
        id.as_str().is_some() || id.as_f64().is_some_and(|number| number.trunc() == number)
    })
}

fn error_response(id: Option<&Json>, error: Json) -> Json {
    object! {"jsonrpc": "2.0"}
        .with_some("id", id.cloned())
        .with("error", error)
}

fn server_info() -> Json {
    object! {"name": "routines", "version": VERSION}
}

fn supported() -> Json {
    Json::list([STATELESS].into_iter().chain(HANDSHAKES))
}

impl Request {
    fn success(&self, mut result: Json) -> Json {
        if self.is_stateless {
            result = result.with("resultType", "complete").with(
                "_meta",
                object! {"io.modelcontextprotocol/serverInfo": server_info()},
            );
        }
        object! {"jsonrpc": "2.0", "id": self.id.clone(), "result": result}
    }

    fn cacheable(&self, result: Json) -> Json {
        self.success(if self.is_stateless {
            result.with("ttlMs", CACHE_MS).with("cacheScope", "public")
        } else {
            result
        })
    }

    fn failure(&self, code: i64, message: &str) -> Json {
        failure(Some(&self.id), code, message)
    }

    /// A tool's refusal is a result, so that the model can read it and correct itself.
    pub fn tool_result(&self, text: Result<String>) -> Json {
        let is_error = text.is_err();
        let text = text.unwrap_or_else(|error| crate::text::visible(error.message()));
        self.success(object! {"content": Json::list([object! {"type": "text", "text": text}]), "isError": is_error})
    }
}

impl<'a> Server<'a> {
    pub fn new(project: &'a Project) -> Server<'a> {
        Server {
            project,
            handshake: None,
        }
    }

    pub fn takes_batches(&self) -> bool {
        self.handshake == Some(WITH_BATCHES)
    }

    pub fn answer(&mut self, message: &Json) -> Answer {
        let id = id_of(message);
        let no_params = object! {};
        let params = message
            .get("params")
            .filter(|params| params.value != Value::Null)
            .unwrap_or(&no_params);
        let method = message
            .text("method")
            .filter(|_| message.text("jsonrpc") == Some("2.0"));
        match (method, message.get("id"), id) {
            (Some("notifications/cancelled"), None, _) => params
                .get("requestId")
                .cloned()
                .map_or(Answer::Nothing, Answer::Cancel),
            (Some(_), None, _) => Answer::Nothing,
            (Some(_), _, Some(id)) if !params.is_object() => Answer::Now(failure(
                Some(id),
                INVALID_PARAMS,
                "params must be an object",
            )),
            (Some(method), _, Some(id)) => {
                self.request(id, method, params).unwrap_or_else(Answer::Now)
            }
            // We send no requests, and answering a stray response could start a loop.
            (None, ..) if message.get("result").or(message.get("error")).is_some() => {
                Answer::Nothing
            }
            _ => Answer::Now(failure(
                id,
                INVALID_REQUEST,
                "a request is an object with \"jsonrpc\": \"2.0\", a method, and a string or integer id",
            )),
        }
    }

    /// The error is a response too.
    fn request(
        &mut self,
        id: &Json,
        method: &str,
        params: &Json,
    ) -> std::result::Result<Answer, Json> {
        let meta = |key| params.get("_meta").and_then(|meta| meta.get(key));
        let is_stateless =
            method != "initialize" && (method == "server/discover" || meta(VERSION_KEY).is_some());
        let request = Request {
            id: id.clone(),
            is_stateless,
        };
        let needs_meta = || {
            request.failure(
                INVALID_PARAMS,
                &format!(
                    "call initialize first, or give {VERSION_KEY} and {CAPABILITIES_KEY} in _meta"
                ),
            )
        };
        if is_stateless {
            let version = meta(VERSION_KEY)
                .and_then(Json::as_str)
                .ok_or_else(needs_meta)?;
            if version != STATELESS {
                let data = object! {"supported": supported(), "requested": version};
                return Err(error_response(
                    Some(id),
                    object! {"code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data},
                ));
            }
            meta(CAPABILITIES_KEY)
                .filter(|capabilities| capabilities.is_object())
                .ok_or_else(needs_meta)?;
        } else if self.handshake.is_none() && !matches!(method, "initialize" | "ping") {
            return Err(needs_meta());
        }
        let about = || object! {"capabilities": object! {"tools": object! {}}, "instructions": INSTRUCTIONS};
        Ok(Answer::Now(match method {
            "initialize" => {
                let version = HANDSHAKES
                    .into_iter()
                    .find(|known| params.text("protocolVersion") == Some(known))
                    .unwrap_or(HANDSHAKES[0]);
                self.handshake = Some(version);
                request.success(
                    about()
                        .with("protocolVersion", version)
                        .with("serverInfo", server_info()),
                )
            }
            "server/discover" => request.cacheable(about().with("supportedVersions", supported())),
            "ping" if !is_stateless => request.success(object! {}),
            "tools/list" if params.text("cursor").is_some() => {
                request.failure(INVALID_PARAMS, "there is only one page")
            }
            "tools/list" => request.cacheable(
                object! {"tools": Json::list(TOOLS.iter().map(tools::Tool::definition))},
            ),
            "tools/call" => return self.call(request, params),
            _ => request.failure(
                UNKNOWN_METHOD,
                &format!("unknown method {}", quote(crate::text::head(method, 100))),
            ),
        }))
    }

    fn call(&self, request: Request, params: &Json) -> std::result::Result<Answer, Json> {
        let name = params.text("name").unwrap_or_default();
        let unknown = || {
            request.failure(
                INVALID_PARAMS,
                &format!("unknown tool {}", quote(crate::text::head(name, 100))),
            )
        };
        let tool = TOOLS
            .iter()
            .find(|tool| tool.name == name)
            .ok_or_else(unknown)?;
        let arguments = params.get("arguments").cloned().unwrap_or_default();
        if !arguments.is_object() && arguments.value != Value::Null {
            return Err(request.failure(INVALID_PARAMS, "arguments must be an object"));
        }
        tool.check(&arguments)
            .map_err(|error| request.tool_result(Err(error)))?;
        let thread = params
            .get("_meta")
            .and_then(|meta| meta.text("threadId").or(meta.text("sessionId")));
        let session = thread
            .filter(|id| agents::is_session_id(id))
            .map(String::from)
            .or_else(agents::ambient_session);
        Ok(match tool.action {
            Action::Quick(act) => {
                Answer::Now(request.tool_result(act(self.project, &arguments, session)))
            }
            Action::Run => match super::runs::start(self.project, &arguments) {
                Ok(started) => Answer::Later(started.answering(request)),
                Err(error) => Answer::Now(request.tool_result(Err(error))),
            },
        })
    }
}
