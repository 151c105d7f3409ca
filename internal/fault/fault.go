// Package fault defines the errors that the console shows to people: a code
// for programs, a message for the user, and perhaps the field at fault.
package fault

import (
	"errors"
	"fmt"
	"net/http"
)

// Code classifies an error. Callers branch on it, never on the message.
type Code string

// The kinds of error.
const (
	Invalid      Code = "invalid"
	NotFound     Code = "not_found"
	Conflict     Code = "conflict"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	Limit        Code = "limit"
	Unavailable  Code = "unavailable"
	Internal     Code = "internal"
)

// Error is an error whose message is fit to show.
type Error struct {
	Code    Code   `json:"type"`
	Message string `json:"message"`
	// Field names the input at fault, such as "url" or "env.TOKEN".
	Field string `json:"field,omitempty"`
	cause error
	// unsaid is what Message leaves to logs and the terminal.
	unsaid string
}

func (e *Error) Error() string { return e.Message + e.unsaid }
func (e *Error) Unwrap() error { return e.cause }

// New formats an error as fmt.Errorf does, %w included.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// Outage is an Unavailable error whose cause may name a host or an account. Its Message, which
// even a stranger may get, leaves that out, and takes in only the Message of an Error among the causes.
func Outage(cause error, message string) *Error {
	err := &Error{Code: Unavailable, Message: message, cause: cause, unsaid: " (" + cause.Error() + ")"}
	if known, ok := errors.AsType[*Error](cause); ok {
		err.Message, err.unsaid = message+" "+known.Message, known.unsaid
	}
	return err
}

// Field reports bad input in one named field.
func Field(field, format string, args ...any) *Error {
	err := New(Invalid, format, args...)
	err.Field = field
	return err
}

// From returns the Error in err's chain. Any other error becomes Internal,
// with a message that gives nothing away; its cause belongs in the log.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Code: Internal, Message: "The console hit an internal error. Its log has the cause.", cause: err}
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// HTTPStatus is the status that answers an error of this kind.
func (c Code) HTTPStatus() int {
	if status, known := statuses[c]; known {
		return status
	}
	return http.StatusInternalServerError
}

var statuses = map[Code]int{
	Invalid: http.StatusBadRequest, NotFound: http.StatusNotFound, Conflict: http.StatusConflict,
	Unauthorized: http.StatusUnauthorized, Forbidden: http.StatusForbidden, Limit: http.StatusTooManyRequests,
	Unavailable: http.StatusServiceUnavailable,
}

// Root returns the innermost error that err wraps.
func Root(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
