package auth

import (
	"fmt"
	"net/netip"
	"testing"
)

func TestAllowances(t *testing.T) {
	for what, c := range map[string]struct {
		name, address string
		right         bool
		want          int
	}{
		"one name from one address":    {name: "ada%.0s", address: "192.0.2.1%.0s", want: 10},
		"one name from one IPv6 host":  {name: "ada%.0s", address: "2001:db8::%s", want: 10},
		"one name from many addresses": {name: "ada%.0s", address: "192.0.2.%s", want: 50},
		"many names from one address":  {name: "user%s", address: "192.0.2.1%.0s", want: 50},
		"right passwords":              {name: "ada%.0s", address: "192.0.2.1%.0s", right: true, want: 100},
	} {
		var guesses throttle
		admitted := 0
		for i := range 100 {
			limits := allowances(fmt.Sprintf(c.name, fmt.Sprint(i)), netip.MustParseAddr(fmt.Sprintf(c.address, fmt.Sprint(i))))
			if guesses.admit(limits) {
				if admitted++; c.right {
					guesses.refund(limits)
				}
			}
		}
		if admitted != c.want {
			t.Errorf("%s: %d were admitted, want %d", what, admitted, c.want)
		}
	}
}
