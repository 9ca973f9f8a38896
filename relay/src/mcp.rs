//! The MCP door: the tool table over standard input and output, and the records as resources.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ResourceContents, ResourceTemplate, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use sim_core::tools::{JournalGet, TABLE};
use sim_core::{Effect, Entry, Failure, MAX_REQUEST_BYTES, Tool as _, Toolset};
use tokio::sync::watch;

use crate::lab::{Lab, Paths};

const INSTRUCTIONS: &str = "ketlab is a quantum lab. Every computed result has a run_id: cite it with \
    the numbers that you report. journal_get shows its record and journal_replay checks it. In bit \
    strings, bit 0 is rightmost.";

const RECORD_URI: &str = "ketlab://runs/";
const JSON: &str = "application/json";
const RESOURCES_PER_PAGE: usize = 100;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Serves until the client closes standard input. No toolsets means all of them.
pub async fn serve(lab: Arc<Lab>, toolsets: &[String], read_only: bool) -> Result<(), Failure> {
    let chosen = |toolset: Toolset| {
        toolsets.is_empty()
            || toolset == Toolset::JOURNAL
            || toolsets.iter().any(|name| name == toolset.0)
    };
    let offered =
        |entry: &&Entry| chosen(entry.toolset) && !(read_only && entry.effect == Effect::Submits);
    let server = Server { lab, tools: TABLE.iter().filter(offered).collect() };
    let (input, output) = rmcp::transport::stdio();
    let transport =
        AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_REQUEST_BYTES);
    match server.serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Failure::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Failure::new("mcp", format!("the MCP session did not start: {error}"))),
    }
}

struct Server {
    lab: Arc<Lab>,
    tools: Vec<&'static Entry>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new("ketlab", sim_core::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|entry| declare(entry)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        cx: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(&entry) = self.tools.iter().find(|entry| entry.name == request.name) else {
            let message =
                format!("no tool `{}` on this server; tools/list has the names", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let (sender, receiver) = watch::channel((0, 0));
        let cancellation = cx.ct.clone();
        let work = self.lab.spawn(move |lab| {
            let progress = |done, total| {
                sender.send_replace((done, total));
                !cancellation.is_cancelled()
            };
            let arguments = request.arguments.unwrap_or_default().into();
            lab.call(entry.name, arguments, Paths::Allowed, &progress)
                .map(CallToolResult::structured)
        });
        let result = tokio::select! {
            result = work => result,
            never = report_progress(&cx, receiver) => match never {},
        };
        // A failure is text only: clients check structured content against the output schema.
        let refusal =
            |failure| CallToolResult::error(vec![ContentBlock::text(json!(failure).to_string())]);
        Ok(result.unwrap_or_else(refusal).into())
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let run_ids = self.lab.spawn(|lab| lab.journal.run_ids()).await;
        let mut run_ids =
            run_ids.map_err(|failure| ErrorData::internal_error(failure.message, None))?;
        if let Some(cursor) = request.and_then(|request| request.cursor) {
            run_ids.retain(|run_id| run_id.as_str() < cursor.as_str());
        }
        run_ids.sort_unstable_by(|a, b| b.cmp(a));
        let resources = run_ids.iter().take(RESOURCES_PER_PAGE).map(|run_id| {
            Resource::new(format!("{RECORD_URI}{run_id}"), run_id.as_str()).with_mime_type(JSON)
        });
        let mut page = ListResourcesResult::with_all_items(resources.collect());
        if run_ids.len() > RESOURCES_PER_PAGE {
            page.next_cursor = Some(run_ids[RESOURCES_PER_PAGE - 1].to_string());
        }
        Ok(page)
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = ResourceTemplate::new(format!("{RECORD_URI}{{run_id}}"), "record")
            .with_description("A journal record, its hash checked.")
            .with_mime_type(JSON);
        Ok(ListResourceTemplatesResult::with_all_items(vec![template]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let arguments =
            json!({ "run_id": request.uri.strip_prefix(RECORD_URI).unwrap_or(&request.uri) });
        let record = self
            .lab
            .spawn(|lab| lab.call(JournalGet::NAME, arguments, Paths::Refused, &|_, _| true));
        let record =
            record.await.map_err(|failure| ErrorData::resource_not_found(failure.message, None))?;
        let contents = ResourceContents::text(record.to_string(), request.uri).with_mime_type(JSON);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

fn declare(entry: &Entry) -> Tool {
    let description = entry.describe();
    let annotations = ToolAnnotations::new()
        .read_only(!entry.effect.records())
        .idempotent(!entry.effect.records())
        .destructive(entry.effect == Effect::Submits)
        .open_world(entry.effect.reaches_out());
    Tool::new(entry.name, description.text, description.input)
        .with_raw_output_schema(Arc::new(description.output))
        .with_annotations(annotations)
}

/// Passes progress on, if the client asked for it, until this future is dropped.
async fn report_progress(
    cx: &RequestContext<RoleServer>,
    mut progress: watch::Receiver<(u64, u64)>,
) -> std::convert::Infallible {
    if let Some(token) = cx.meta.get_progress_token() {
        let mut reported = 0;
        // The protocol wants each figure to be above the last.
        while let Ok((done, total)) =
            progress.wait_for(|(done, _)| *done > reported).await.map(|now| *now)
        {
            reported = done;
            let note =
                ProgressNotificationParam::new(token.clone(), done as f64).with_total(total as f64);
            // A client that has gone needs no progress.
            _ = cx.peer.notify_progress(note).await;
            tokio::time::sleep(PROGRESS_INTERVAL).await;
        }
    }
    std::future::pending().await
}
