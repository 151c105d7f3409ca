package wire

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The HTTP headers of the Streamable HTTP transport, in canonical form.
const (
	VersionHeader = "Mcp-Protocol-Version"
	SessionHeader = "Mcp-Session-Id"
	MethodHeader  = "Mcp-Method"
	NameHeader    = "Mcp-Name"
)

const (
	base64Open  = "=?base64?"
	base64Close = "?="
	headerKey   = "x-mcp-header"
)

// Subject returns what the Mcp-Name header mirrors, for the methods that have one.
func Subject(method string, params Object) (string, bool) {
	switch method {
	case CallTool, GetPrompt:
		return params.Text("name"), true
	case ReadResource:
		return params.Text("uri"), true
	}
	return "", false
}

// EncodeHeader wraps a value that cannot travel in a header as it is.
func EncodeHeader(value string) string {
	unsafe := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if _, wrapped := unwrap(value); unsafe || wrapped || strings.TrimSpace(value) != value {
		return base64Open + base64.StdEncoding.EncodeToString([]byte(value)) + base64Close
	}
	return value
}

// HeaderSays reports whether a header was sent exactly once, and with want.
func HeaderSays(values []string, want string) bool {
	if len(values) != 1 {
		return false
	}
	encoded, wrapped := unwrap(values[0])
	if !wrapped {
		return values[0] == want
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && string(decoded) == want
}

func unwrap(value string) (string, bool) {
	value, opened := strings.CutPrefix(value, base64Open)
	value, closed := strings.CutSuffix(value, base64Close)
	return value, opened && closed
}

// ParamHeader is a tool argument that modern HTTP requests repeat in a header.
type ParamHeader struct {
	Header string
	path   []string
}

// Value returns the header's text for these arguments, if it is to be sent.
func (p ParamHeader) Value(arguments Raw) (string, bool) {
	for _, name := range p.path {
		arguments = Open(arguments).Get(name)
	}
	switch arguments.Kind() {
	case '"':
		return Text(arguments), true
	case 't', 'f':
		return string(arguments), true
	case '0':
		n, err := strconv.ParseFloat(string(arguments), 64)
		return strconv.FormatInt(int64(n), 10), err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53
	}
	return "", false
}

// ParamHeaders finds a schema's x-mcp-header annotations, or says why they are invalid.
func ParamHeaders(schema Raw) ([]ParamHeader, error) {
	if !strings.Contains(string(schema), headerKey) {
		return nil, nil
	}
	var found []ParamHeader
	err := WalkSchema(schema, func(node Object, path []string, direct bool) error {
		if node.Get(headerKey) == nil {
			return nil
		}
		name := node.Text(headerKey)
		header := "Mcp-Param-" + name
		switch {
		case !direct || len(path) == 0:
			return errors.New("x-mcp-header is not on a plain property")
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("x-mcp-header %q is not a header name", name)
		case !slices.Contains([]string{"string", "integer", "boolean"}, node.Text("type")):
			return fmt.Errorf("x-mcp-header %q is not on a string, integer or boolean", name)
		case slices.ContainsFunc(found, func(p ParamHeader) bool { return strings.EqualFold(p.Header, header) }):
			return fmt.Errorf("x-mcp-header %q is used twice", name)
		}
		found = append(found, ParamHeader{header, slices.Clone(path)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// SetModernHeaders repeats in headers what a modern request says in its body.
func SetModernHeaders(header http.Header, method string, params Object, mirror []ParamHeader) {
	header[MethodHeader] = []string{EncodeHeader(method)}
	if subject, named := Subject(method, params); named {
		header[NameHeader] = []string{EncodeHeader(subject)}
	}
	for _, param := range mirror {
		if value, due := param.Value(params.Get("arguments")); due {
			header.Set(param.Header, EncodeHeader(value))
		}
	}
}
