package endpoint

import (
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpconsole/internal/wire"
)

var revisions = mcp.SupportedProtocolVersions()

func unsupported(revision string) wire.Reply {
	return wire.Fail(mcp.CodeUnsupportedProtocolVersion, "Unsupported protocol version").WithData(map[string]any{"supported": revisions, "requested": revision})
}

// admit checks the envelope, and works out the client's era.
func (r *request) admit() (refusal wire.Reply, status int) {
	invalid := func(code int, format string, args ...any) (wire.Reply, int) {
		return wire.Fail(code, format, args...), http.StatusBadRequest
	}
	announced, claimed := r.header.Get(wire.VersionHeader), r.meta.Text(mcp.MetaKeyProtocolVersion)
	r.modern = announced >= wire.Modern || claimed >= wire.Modern
	isRequest := r.ID != nil && !r.IsReply()
	switch {
	case r.Params.Ambiguous() || r.meta.Ambiguous():
		return invalid(jsonrpc.CodeInvalidParams, "params has more than the limit of 64 members, or some that differ only by case")
	case r.meta == nil && !wire.IsNull(r.Params.Get("_meta")):
		return invalid(jsonrpc.CodeInvalidParams, "_meta must be an object")
	case r.modern && isRequest && claimed != "" && claimed != announced:
		return invalid(mcp.CodeHeaderMismatch, "The %s header does not match the protocol version in _meta", wire.VersionHeader)
	// A client may announce a later revision than it gets: initialize negotiates in its body.
	case announced != "" && !slices.Contains(revisions, announced) && (claimed != "" || r.Method != wire.Initialize):
		return unsupported(announced), http.StatusBadRequest
	case r.Method == wire.Initialize && claimed == "":
		r.modern = false
		return wire.Reply{}, 0
	case r.modern && isRequest:
		return r.admitModern()
	case !r.modern && r.client == nil:
		if r.client = r.handler.findClient(r.session, r.clientID); r.client == nil {
			return errNoSession, http.StatusNotFound
		}
	}
	return wire.Reply{}, 0
}

var errNoSession = wire.Fail(jsonrpc.CodeInvalidRequest, "That Mcp-Session-Id has ended or is not the console's. Initialize again.")

func (r *request) admitModern() (wire.Reply, int) {
	if r.meta.Text(mcp.MetaKeyProtocolVersion) == "" || r.meta.Get(mcp.MetaKeyClientCapabilities).Kind() != '{' {
		return wire.Fail(jsonrpc.CodeInvalidParams, "_meta must have %s and %s", mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities), http.StatusBadRequest
	}
	if level := r.meta.Get(mcp.MetaKeyLogLevel); !wire.IsNull(level) && wire.Severity(wire.Text(level)) == 0 {
		return wire.Fail(jsonrpc.CodeInvalidParams, "%s is not a log level", mcp.MetaKeyLogLevel), http.StatusBadRequest
	}
	if header := r.mismatchedHeader(); header != "" {
		return wire.Fail(mcp.CodeHeaderMismatch, "The %s header is missing, or does not match the body", header), http.StatusBadRequest
	}
	return wire.Reply{}, 0
}

func (r *request) mismatchedHeader() string {
	subject, named := wire.Subject(r.Method, r.Params)
	switch {
	case !wire.HeaderSays(r.header[wire.MethodHeader], r.Method):
		return wire.MethodHeader
	case named && !wire.HeaderSays(r.header[wire.NameHeader], subject):
		return wire.NameHeader
	case r.Method != wire.CallTool:
		return ""
	}
	for _, param := range r.handler.gateway.Mirror(r.session, subject) {
		sent := r.header.Values(param.Header)
		if value, due := param.Value(r.Params.Get("arguments")); due && !wire.HeaderSays(sent, value) || !due && len(sent) > 0 {
			return param.Header
		}
	}
	return ""
}
