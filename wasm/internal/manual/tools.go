package manual

import (
	"strings"

	"github.com/opencode-weft/weft/hostabi"
)

// These schemas hold only what every provider takes: one that refuses a tool's schema fails
// the whole chat. They guide the model, and leave the judging to the engine, which takes
// more (aliases, blank strings, quoted numbers, any JSON as args) and whose errors say more.

var launchSchema = object("",
	`"script":{"type":"string"}`,
	`"name":{"type":"string","description":"A saved workflow"}`,
	`"scriptPath":{"type":"string","description":"A script file; wins over script and name"}`,
	`"args":{"type":"string","description":"A JSON object or array, or plain text"}`,
	`"resumeFromRunId":{"type":"string"}`,
	`"resumeMode":{"type":"string","description":"safe, strict, prefix or keyed"}`,
	`"budget":{"type":"number","description":"Output token ceiling, only if the user gave one"}`,
	`"maxCost":{"type":"number","description":"Dollars at which to pause, only if the user gave one"}`,
	`"title":{"type":"string"}`,
	`"description":{"type":"string"}`,
)

// launchAccepts leaves out what may come as another type, since opencode 2 would refuse that before Weft sees it.
var launchAccepts = object("", `"script":{"type":"string"}`, `"name":{"type":"string"}`, `"scriptPath":{"type":"string"}`, `"resumeFromRunId":{"type":"string"}`)

const actionProperty = `"action":{"type":"string","enum":["list","status","result","stop","stop_agent","restart_agent","pause","resume","message","continue_agent","save"]}`

var controlTool = hostabi.Tool{
	Name: "workflow_control",
	Description: "Manage runs when the user asks. Never use it to wait. " +
		"list and status show progress, never results. result lists a finished run's agents; " +
		`with agent, one in full ("result": the run's own). ` +
		"message steers running agents; continue_agent an ended one, for the next resume. resume needs the user's consent. save makes a /command.",
	Accepts: object("action", actionProperty, `"runId":{"type":"string"}`),
	Schema: object("action", actionProperty,
		`"runId":{"type":"string","description":"Or last"}`,
		`"all":{"type":"boolean","description":"List every session's"}`,
		`"agent":{"type":"string","description":"Index or label; for message also @phase or *"}`,
		`"text":{"type":"string"}`,
		`"urgent":{"type":"boolean","description":"Cut the agent's current step"}`,
		`"offset":{"type":"number","description":"Next page of result"}`,
		`"maxCost":{"type":"number","description":"For resume: the user's new $ ceiling"}`,
		`"name":{"type":"string","description":"For save"}`,
		`"scope":{"type":"string","description":"project (default) or personal"}`,
		`"overwrite":{"type":"boolean"}`,
	),
}

// submitTool is what the host registers. A child sees its own schema in its place, where the host can do that.
var submitTool = hostabi.Tool{
	Name:        "workflow_submit",
	Description: "Submit your final answer. Only for workflow agents told to.",
	Schema:      object(hostabi.WholeAnswer, `"`+hostabi.WholeAnswer+`":{"type":"string","description":"Your whole answer, as JSON text"}`),
	Accepts:     object("", `"`+hostabi.WholeAnswer+`":{"type":"string"}`),
}

var drawersTools = []hostabi.Tool{
	{
		Name:        "workflow_status",
		Description: "A run's progress, or its result. wait_ms (up to 120000) waits for it.",
		Schema:      object("run_id", `"run_id":{"type":"string"}`, `"wait_ms":{"type":"number"}`),
		Accepts:     object("run_id", `"run_id":{"type":"string"}`),
	},
	{
		Name:        "workflow_stop",
		Description: "Stop a run.",
		Schema:      object("run_id", `"run_id":{"type":"string"}`),
	},
	{
		Name:        "workflow_save_run",
		Description: "Save a run's script under a name.",
		Schema:      object("run_id", `"run_id":{"type":"string"}`, `"name":{"type":"string"}`, `"overwrite":{"type":"boolean"}`),
	},
}

// object joins constants. An encoder would sort the properties, and the model reads them in this order.
func object(required string, properties ...string) string {
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"additionalProperties":true`
	if required != "" {
		schema += `,"required":["` + required + `"]`
	}
	return schema + "}"
}
