package e2e

import (
	"fmt"
	"testing"

	"mcpconsole/e2e/mock"
)

func BenchmarkReplicas(b *testing.B) {
	r := startReplicas(b, withServers(object{"m": stdioMock(b, mock.Options{})}))
	r.await("m", "connected")
	cl := r.b.connect(r.a.newToken("laptop"), modern)
	flip := func(b *testing.B) {
		for on := false; b.Loop(); on = !on {
			r.a.api("POST", "/sessions/laptop/switches", object{"tool": "m__echo", "on": on})
			mustHold(b, cl.call("m__echo", object{"word": "ran"}), map[bool]string{true: "ran", false: "not available"}[on])
		}
	}
	b.Run("a switch, and a call on the other replica", flip)
	b.Run("a question answered on the other replica", func(b *testing.B) {
		asked := toolCall("m__ask", object{"method": "elicitation/create", "params": `{"message":"?","requestedSchema":{"type":"object"}}`})
		for b.Loop() {
			question := fromJSON[struct {
				RequestState  string
				InputRequests object
			}](b, cl.result("tools/call", asked))
			answers := object{}
			for key := range question.InputRequests {
				answers[key] = object{"action": "decline"}
			}
			mustHold(b, cl.at(r.a).result("tools/call", merged(object{"requestState": question.RequestState, "inputResponses": answers}, asked)), "decline")
		}
	})
	for i := range 1000 {
		r.a.newToken(fmt.Sprint("session-", i))
	}
	b.Run("the switch among 1,000 sessions", flip)
}
