package chat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

// refusal is an endpoint's answer other than a stream.
type refusal struct {
	status, retryAfter int
	code, message      string
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.status, r.message) }

func refusalOf(response *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	r := readRefusal(body)
	r.status, r.message = response.StatusCode, cmp.Or(r.message, http.StatusText(response.StatusCode))
	r.retryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	return r
}

// readRefusal reads the shapes that providers give an error: in a list or not, nested or not.
func readRefusal(body wire.Raw) *refusal {
	if list := wire.Elements(body); len(list) > 0 {
		body = list[0]
	}
	outer := wire.Open(body)
	inner := outer.Open("error")
	return &refusal{code: inner.Text("code"), message: cmp.Or(inner.Text("message"), outer.Text("error"), outer.Text("message"))}
}

// fullContext is needed because only OpenAI has a code for it.
var fullContext = regexp.MustCompile(`(?i)context.(length|window|size)|prompt is too long|too many tokens|maximum number of tokens`)

func (r *refusal) tooLong() bool {
	return r.status == http.StatusRequestEntityTooLarge || fullContext.MatchString(r.code+" "+r.message)
}

// rejected reports whether the endpoint found fault with what the request holds.
func rejected(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && r.status == http.StatusBadRequest && !r.tooLong()
}

// commonToolLimit is the most tools that OpenAI takes in a request.
const commonToolLimit = 128

// The start of the advice to look at a setting: in a chat, and for the admin who is testing that setting.
const (
	checkFromChat = "In Settings → Model, an admin can check"
	checkFromTest = "Check"
)

// explain words a failed request for the user, with the next step.
func explain(err error, tools int, check string) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		return fault.New(fault.Unavailable, "The model's endpoint cannot be reached: %w. Make sure that it runs. %s its URL.", failed.Err, check)
	}
	r, refused := errors.AsType[*refusal](err)
	if !refused {
		return fault.New(fault.Unavailable, "The model's stream broke off: %w.", err)
	}
	advice := "The model's endpoint failed. Try again in a moment."
	switch {
	case r.status == http.StatusTooManyRequests && r.retryAfter > 0:
		advice = fmt.Sprintf("The model's rate limit was reached. Try again in %d s.", r.retryAfter)
	case r.status == http.StatusTooManyRequests:
		advice = "The model's rate limit or quota was reached. Try again later."
	case r.tooLong():
		advice = "The conversation no longer fits the model's context. Start a new chat, or switch off tools that it does not need."
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		advice = "The model's endpoint refused the API key. " + check + " the key."
	case r.status == http.StatusNotFound || r.status/100 == 3:
		advice = "The endpoint has no such model, or is not at that URL. " + check + " both."
	case r.status/100 == 4 && tools > commonToolLimit:
		advice = fmt.Sprintf("The model's endpoint refused the request, which offered %d tools. Many take %d at most: switch some off, or load tools on demand.", tools, commonToolLimit)
	case r.status/100 == 4:
		advice = "The model's endpoint refused the request."
	case r.status == 0:
		return fault.New(fault.Unavailable, "The model failed in the middle of its reply. It said: %s", r.message)
	}
	return fault.New(fault.Unavailable, "%s It said: %s", advice, r)
}
