package wire

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Modern is the first revision without sessions or server-initiated requests,
// LastLegacy the one before it, and Oldest the first of all. LastBatching is the
// last that has batches.
const (
	Oldest       = "2024-11-05"
	Modern       = "2026-07-28"
	LastLegacy   = "2025-11-25"
	LastBatching = "2025-03-26"
)

// MaxBatch bounds the messages of one batch.
const MaxBatch = 100

// The methods that the console relays or answers.
const (
	Initialize     = "initialize"
	Discover       = "server/discover"
	Ping           = "ping"
	SetLevel       = "logging/setLevel"
	Listen         = "subscriptions/listen"
	ListTools      = "tools/list"
	CallTool       = "tools/call"
	ListPrompts    = "prompts/list"
	GetPrompt      = "prompts/get"
	ListResources  = "resources/list"
	ListTemplates  = "resources/templates/list"
	ReadResource   = "resources/read"
	Subscribe      = "resources/subscribe"
	Unsubscribe    = "resources/unsubscribe"
	Complete       = "completion/complete"
	Elicit         = "elicitation/create"
	CreateMessage  = "sampling/createMessage"
	ListRoots      = "roots/list"
	Cancelled      = "notifications/cancelled"
	RootsChanged   = "notifications/roots/list_changed"
	Progress       = "notifications/progress"
	LogMessage     = "notifications/message"
	Acknowledged   = "notifications/subscriptions/acknowledged"
	ToolsChanged   = "notifications/tools/list_changed"
	PromptsChanged = "notifications/prompts/list_changed"
	// ResourcesChanged covers templates too.
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// The error codes that the modern revision forbids. It has invalid params and input_required in their place.
const (
	CodeLegacyResourceNotFound = -32002
	CodeLegacyURLRequired      = -32042
)

// ProtocolMeta are the _meta keys that describe one hop, not the request.
var ProtocolMeta = []string{
	mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities, mcp.MetaKeyLogLevel,
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Severity ranks a log level from 1 (debug) upward. An unknown one is 0.
func Severity(level string) int { return slices.Index(logLevels, level) + 1 }

// Fail makes an error Reply.
func Fail(code int, format string, args ...any) Reply {
	return Reply{Error: Object{
		{"code", Raw(strconv.Itoa(code))},
		{"message", Quote(fmt.Sprintf(format, args...))},
	}.Raw()}
}

// WithData adds the data member to an error Reply.
func (r Reply) WithData(data any) Reply {
	return Reply{Error: Open(r.Error).With("data", Encode(data)).Raw()}
}

// WithCode gives an error Reply another code.
func (r Reply) WithCode(code int) Reply {
	return Reply{Error: Open(r.Error).With("code", Raw(strconv.Itoa(code))).Raw()}
}

// Code returns an error Reply's code, and otherwise 0.
func (r Reply) Code() int {
	if r.Error == nil {
		return 0
	}
	code, _ := strconv.Atoi(string(Open(r.Error).Get("code")))
	return code
}

// ErrorMessage returns an error Reply's message.
func (r Reply) ErrorMessage() string { return Open(r.Error).Text("message") }

// NeedsInput reports whether a modern server wants another round.
func (r Reply) NeedsInput() bool { return r.Fields.Text("resultType") == "input_required" }

// TextBlock makes one piece of a result's content.
func TextBlock(text string) Raw { return Object{{"type", Quote("text")}, {"text", Quote(text)}}.Raw() }

// ToolText makes a tool result that holds one piece of text.
func ToolText(text string, isError bool) Reply {
	fields := Object{{"content", Array([]Raw{TextBlock(text)})}}
	if isError {
		fields = append(fields, Member{"isError", Raw("true")})
	}
	return Result(fields)
}

// Capability names the client capability that a server's request needs.
func Capability(method string) string {
	switch method {
	case Elicit:
		return "elicitation"
	case CreateMessage:
		return "sampling"
	case ListRoots:
		return "roots"
	}
	return ""
}

// Declares reports whether a client's capabilities cover a server's request.
func Declares(capabilities Raw, method string, params Object) bool {
	declared := Open(capabilities).Get(Capability(method))
	if declared == nil || method != Elicit {
		return declared != nil
	}
	// A client that names no mode takes forms.
	modes := Open(declared)
	if params.Text("mode") == "url" {
		return modes.Get("url") != nil
	}
	return modes.Get("form") != nil || modes.Get("url") == nil
}
