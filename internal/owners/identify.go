package owners

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/enisweep/enisweep/internal/network"
)

type fingerprint struct{ description, requester, operator *regexp.Regexp }

var fingerprints = sync.OnceValue(func() map[*Kind]fingerprint {
	compile := func(pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(pattern)
	}
	compiled := map[*Kind]fingerprint{}
	for _, k := range Catalogue {
		compiled[k] = fingerprint{compile(k.Description), compile(k.Requester), compile(k.Operator)}
	}
	return compiled
})

// plainID is what may go into an API call or a suggested command as an owner's id.
var plainID = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_.:/+=,@]*$`)

// PlainID reports whether id is made only of what AWS allows in names and ARNs.
func PlainID(id string) bool { return len(id) <= 255 && plainID.MatchString(id) }

// Identify returns the owner that e's fingerprint points to, in state Unknown. account is the caller's own.
func Identify(e *network.ENI, account string) Owner {
	if a := e.Attachment; a.Instance != "" && a.InstanceAccount == account {
		return Owner{Kind: Instance, ID: a.Instance}
	}
	for i, k := range Catalogue {
		f := fingerprints()[k]
		switch {
		case k.describes(e), k.tagged(e.Tags), matches(f.requester, e.Requester), matches(f.operator, e.Operator):
			return k.ownerOf(e)
		case slices.Contains(k.Types, e.Type) && !slices.ContainsFunc(Catalogue[i:], func(other *Kind) bool { return other.describes(e) }):
			return k.ownerOf(e) // services share types, and AWS has changed some
		}
	}
	return Owner{}
}

// CreatorOfEndpoint returns the owner of the service that created a VPC endpoint with these tags, if one did.
func CreatorOfEndpoint(tags network.Tags) Owner {
	for _, k := range Catalogue {
		if k.CreatesEndpoints && k.tagged(tags) {
			return k.ownerOf(&network.ENI{Tags: tags})
		}
	}
	return Owner{}
}

func (k *Kind) ownerOf(e *network.ENI) Owner {
	owner := Owner{Kind: k}
	var ids []string
	if pattern := fingerprints()[k].description; pattern != nil {
		for i, value := range pattern.FindStringSubmatch(e.Description) {
			switch name := pattern.SubexpNames()[i]; {
			case i == 0:
			case name == "":
				ids = append(ids, value)
			case PlainID(value):
				owner.Facts = Facts{strings.ReplaceAll(name, "_", "-"): value}
			}
		}
	}
	ids = append(ids, e.Tags[k.IDTag])
	if k.Lookup == Cluster.Lookup {
		ids = append(ids, e.Tags.Cluster())
	}
	if i := slices.IndexFunc(ids, PlainID); i >= 0 {
		owner.ID = ids[i]
	}
	return owner
}

var functionInDescription = regexp.MustCompile(`^AWS Lambda VPC ENI-(.+?)(?:-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?$`)

// DescribesFunction reports whether the description of a Lambda ENI names that function, as the first to use it.
func DescribesFunction(description, name string) bool {
	named := functionInDescription.FindStringSubmatch(description)
	return named != nil && named[1] == name
}

var (
	placeInARN      = regexp.MustCompile(`\barn:[-a-z]+:[-a-z0-9]+:([-a-z0-9]+):(\d{12}):`)
	placeOfFirehose = regexp.MustCompile(`^Amazon Kinesis Firehose - ()(\d{12}):`)
)

// PlaceOtherThan returns the account or Region in which e's description or the owner's id puts the owner, if that is not the
// one given. A service's API knows only the caller's own, and says of any other that it does not exist.
func (o Owner) PlaceOtherThan(e *network.ENI, account, region string) string {
	said := o.ID
	if o.Kind.describes(e) {
		said = e.Description + " " + said
	}
	place := placeInARN.FindStringSubmatch(said)
	if place == nil {
		place = placeOfFirehose.FindStringSubmatch(said)
	}
	switch {
	case place == nil:
		return ""
	case place[2] != account:
		return "account " + place[2]
	case place[1] != "" && place[1] != region:
		return "Region " + place[1]
	}
	return ""
}

var accountID = regexp.MustCompile(`^\d{12}$`)

// Genuine reports whether more than free text says that e is of this kind, where more can.
// Only AWS can set an ENI's type and requester.
func (k *Kind) Genuine(e *network.ENI) bool {
	byServiceAccount := accountID.MatchString(e.Requester) && e.Requester != e.Account
	if e.RequesterManaged || byServiceAccount || slices.Contains(k.Types, e.Type) || matches(fingerprints()[k].requester, e.Requester) {
		return true
	}
	byIAMUser := strings.HasPrefix(e.Requester, "AIDA")
	return !k.Managed && !byIAMUser
}

// UnreadDescription reports whether e's description says more than its kind and its owner's id.
func (o Owner) UnreadDescription(e *network.ENI) bool {
	pattern := fingerprints()[o.Kind].description
	return len(o.Facts) > 0 || e.Description != "" && (pattern == nil || strings.Trim(pattern.ReplaceAllString(e.Description, ""), ". ") != "")
}

// UnreadTags returns the keys of those of the kind's tags on e whose values say something other than the owner's id.
func (o Owner) UnreadTags(e *network.ENI) []string {
	return slices.DeleteFunc(slices.Clone(o.Kind.Tags), func(key string) bool {
		return slices.Contains([]string{"", "true", "enabled", o.ID}, e.Tags[key])
	})
}

func (k *Kind) describes(e *network.ENI) bool {
	return matches(fingerprints()[k].description, e.Description)
}

func (k *Kind) tagged(tags network.Tags) bool {
	return slices.ContainsFunc(k.Tags, func(tag string) bool {
		key, value, exact := strings.Cut(tag, "=")
		return tags.Has(key) && (!exact || tags[key] == value)
	})
}

func matches(pattern *regexp.Regexp, s string) bool { return pattern != nil && pattern.MatchString(s) }
