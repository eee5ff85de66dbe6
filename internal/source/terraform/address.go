package terraform

import (
	"regexp"
	"strings"
)

// cutAddress splits a line after the resource's address at its beginning. That ends
// at the first space or colon outside quotes, since a for_each key can hold both.
func cutAddress(line string) (address, rest string) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ' ' || c == ':'):
			return line[:i], line[i:]
		}
	}
	return line, ""
}

var instanceKey = regexp.MustCompile(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)

// withoutKeys returns the address in the configuration, which stands for all instances of the resource and of its modules.
func withoutKeys(address string) string {
	if !strings.Contains(address, "[") {
		return address
	}
	return instanceKey.ReplaceAllString(address, "")
}

// managedType returns the type in the address of a managed resource, and "" for a data source or anything else.
func managedType(address string) string {
	parts := strings.Split(withoutKeys(address), ".")
	for len(parts) > 2 && parts[0] == "module" {
		parts = parts[2:]
	}
	if len(parts) != 2 {
		return ""
	}
	return parts[0]
}
