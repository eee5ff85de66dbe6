package owners

import (
	"slices"
	"sync"
)

//go:generate go test . -run TestDocsListEveryOwner -update

// Catalogue lists every known owner of ENIs. Order matters where fingerprints overlap:
// the narrower row comes first. A row needs an example in testdata/enis.yaml.
//
// A fingerprint is added only from a recording, AWS's documentation or a
// service's managed policy. A wrong guess with a look-up would delete something.
var Catalogue = slices.Concat(compute, kubernetes, networking, storage, messaging, others, []*Kind{Instance, ServiceEndpoint, operated})

// LabelledTypes returns the CloudFormation types whose ENIs are always recognised.
var LabelledTypes = sync.OnceValue(func() []string {
	var types []string
	for _, k := range Catalogue {
		if k.Labelled() {
			types = append(types, k.Resources...)
		}
	}
	return types
})

func list(items ...string) []string { return items }
