package oauth

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// FuzzChallenge writes a challenge as RFC 9110 allows, and expects its values back. It also reads any text as one.
func FuzzChallenge(f *testing.F) {
	f.Add("https://a.test/.well-known/x", "read write", "realm", uint8(0))
	f.Fuzz(func(t *testing.T, address, scope, realm string, layout uint8) {
		read := func(headers ...string) challenge {
			return challengeOf(&http.Response{Header: http.Header{"Www-Authenticate": headers}})
		}
		if read(realm); !httpguts.ValidHeaderFieldValue(address + scope + realm) {
			return
		}
		quote := func(text string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"` }
		comma := []string{", ", ",", " , "}[layout%3]
		bearer := "Bearer " + strings.Join([]string{"realm=" + quote(realm), "error=invalid_token", "resource_metadata=" + quote(address), "scope=" + quote(scope)}, comma)
		basic := "Basic realm=" + quote(realm)
		headers := [][]string{{bearer}, {basic, bearer}, {basic + comma + bearer}, {bearer + comma + basic}, {"Negotiate YQ==", bearer}}[layout/3%5]
		if got, want := read(headers...), (challenge{address, "invalid_token", strings.Fields(scope)}); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q is read as %+v", headers, got)
		}
	})
}
