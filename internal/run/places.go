package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/enisweep/enisweep/internal/source/tool"
	"github.com/enisweep/enisweep/internal/text"
)

// OtherAccountError says that targets are in an account that the credentials are not for. Nothing is known of those.
type OtherAccountError struct {
	Targets []tool.Target
	Account string // of the credentials
}

func (e *OtherAccountError) Error() string {
	var names, accounts []string
	for _, t := range e.Targets {
		names, accounts = append(names, text.Name(t.Name)), append(accounts, t.Account)
	}
	return fmt.Sprintf("%s %s in account %s, and the credentials are for account %s", text.List(names, 3),
		text.Plural(len(names), "is", "are"), text.List(slices.Compact(slices.Sorted(slices.Values(accounts))), 3), e.Account)
}

// regionsOf returns the Regions of the account's targets, and an OtherAccountError if there are others.
// A target of which the state gives no account or no Region is taken to be where the credentials are.
func regionsOf(targets []tool.Target, account, defaultRegion string) (regions []string, err error) {
	others := &OtherAccountError{Account: account}
	for _, t := range targets {
		if cmp.Or(t.Account, account) != account {
			others.Targets, err = append(others.Targets, t), others
		} else {
			regions = append(regions, cmp.Or(t.Region, defaultRegion))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(regions))), err
}

// regionToSignIn spares a person from setting a Region that only the provider's configuration has.
func regionToSignIn(targets []tool.Target) string {
	if slices.ContainsFunc(targets, func(t tool.Target) bool { return t.Region == "" }) {
		return ""
	}
	return targets[0].Region
}
