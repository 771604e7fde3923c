//! The shapes of JSON-RPC responses. The stateless revision of MCP adds fields that earlier ones must not get.

use crate::VERSION;
use crate::error::Result;
use crate::json::{Json, object};
use crate::text::visible;

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const UNKNOWN_METHOD: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const UNSUPPORTED_VERSION: i64 = -32022;

const CACHE_MS: i64 = 3_600_000;

/// Makes the response to one request.
#[derive(Clone)]
pub struct Responder {
    pub id: Json,
    pub is_stateless: bool,
}

impl Responder {
    pub fn success(&self, mut result: Json) -> Json {
        if self.is_stateless {
            let meta = object! {"io.modelcontextprotocol/serverInfo": server_info()};
            result = result.with("resultType", "complete").with("_meta", meta);
        }
        object! {"jsonrpc": "2.0", "id": self.id.clone(), "result": result}
    }

    pub fn cacheable_success(&self, mut result: Json) -> Json {
        if self.is_stateless {
            result = result.with("ttlMs", CACHE_MS).with("cacheScope", "public");
        }
        self.success(result)
    }

    pub fn failure(&self, code: i64, message: &str) -> Json {
        failure(Some(&self.id), code, message)
    }

    /// A tool's refusal is a result, so that the model can read it and correct itself.
    pub fn tool_result(&self, text: Result<String>) -> Json {
        let is_error = text.is_err();
        let text = text.unwrap_or_else(|error| visible(error.message()));
        let content = Json::list([object! {"type": "text", "text": text}]);
        self.success(object! {"content": content, "isError": is_error})
    }
}

/// An error response. An id that could not be read is left out.
pub fn failure(id: Option<&Json>, code: i64, message: &str) -> Json {
    failure_with_data(id, code, message, None)
}

pub fn failure_with_data(id: Option<&Json>, code: i64, message: &str, data: Option<Json>) -> Json {
    let error = object! {"code": code, "message": message}.with_some("data", data);
    object! {"jsonrpc": "2.0"}
        .with_some("id", id.cloned())
        .with("error", error)
}

pub fn server_info() -> Json {
    object! {"name": "routines", "version": VERSION}
}
