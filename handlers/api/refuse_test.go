package api

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"testing"
)

func TestARequestThatAStopCutsShortIsUnavailable(t *testing.T) {
	for err, want := range map[error]int{fmt.Errorf("ask: %w", context.Canceled): 503, errors.New("a bug"): 500} {
		answer := httptest.NewRecorder()
		if Refuse(answer, err); answer.Code != want {
			t.Errorf("%v: HTTP %d: %s", err, answer.Code, answer.Body)
		}
	}
}
