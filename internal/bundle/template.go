package bundle

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"text/template"
)

// ZipName is the name of the function's zip in a release. CloudFormation updates a
// function only when its S3 key changes, so the name follows the content.
func ZipName(archive []byte) string {
	digest := sha256.Sum256(archive)
	return fmt.Sprintf("enisweep-function-%x.zip", digest[:6])
}

//go:generate go test . -run TestTheDocsListEveryParameter -update

//go:embed template.yaml.tmpl
var source string

// Template returns a release's template, which says its version and takes the zip from a bucket. With neither, it returns the SAM template.
func Template(zipName, version string) (string, error) {
	var text strings.Builder
	err := template.Must(template.New("").Parse(source)).Execute(&text, struct{ Zip, Version string }{zipName, version})
	return text.String(), err
}
