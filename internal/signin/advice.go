package signin

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/enisweep/enisweep/internal/cloud"
)

func (s Session) signedInBy(sources ...aws.CredentialSource) bool {
	return slices.ContainsFunc(sources, func(source aws.CredentialSource) bool { return slices.Contains(s.sources, source) })
}

// signIn returns the command that renews the credentials, if one does.
func (s Session) signIn() string {
	var command string
	switch {
	case s.signedInBy(aws.CredentialSourceProfileSSO, aws.CredentialSourceSSO, aws.CredentialSourceProfileSSOLegacy, aws.CredentialSourceSSOLegacy):
		command = "aws sso login"
	case s.signedInBy(aws.CredentialSourceProfileLogin, aws.CredentialSourceLogin):
		command = "aws login"
	default:
		return ""
	}
	if s.profile != "" {
		command += " --profile " + shellescape.Quote(s.profile)
	}
	return command
}

func (s Session) noCredentials(err error) error {
	roleRefused := cloud.Denied(err) && strings.HasPrefix(cloud.Action(err), "sts:")
	switch {
	case s.signedInBy(aws.CredentialSourceIMDS): // the last place that the SDK looks
		return errors.New(`no AWS credentials were found; pass --profile, or sign in with "aws login" or "aws configure"`)
	case unreachable(err) != "":
		return err
	case s.signIn() != "" && !roleRefused:
		return errors.New("the AWS sign-in has expired; run: " + s.signIn())
	}
	return fmt.Errorf("cannot get AWS credentials: %s; check the profile", cloud.Describe(err))
}

// unreachable returns the host that a call could not connect to, or "".
func unreachable(err error) string {
	request, sent := errors.AsType[*url.Error](err)
	if _, failed := errors.AsType[*net.OpError](err); !sent || !failed {
		return ""
	}
	if u, err := url.Parse(request.URL); err == nil {
		return u.Host
	}
	return ""
}

// Advise says what to do about an error of the credentials or the connection. For any other it returns "".
func (s Session) Advise(err error) string {
	dns, _ := errors.AsType[*net.DNSError](err)
	_, notRenewed := errors.AsType[renewalError](err)
	expired := cloud.Is(err, "ExpiredToken", "ExpiredTokenException", "RequestExpired", "TokenRefreshRequired")
	switch {
	case (expired || notRenewed) && s.signIn() != "":
		return "the AWS sign-in has expired; run: " + s.signIn()
	case expired:
		return "the AWS credentials have expired; get new ones, or pass --profile"
	case cloud.Is(err, "InvalidClientTokenId", "UnrecognizedClientException", "AuthFailure", "OptInRequired"):
		return fmt.Sprintf("AWS does not accept the credentials in %s; check them, and that the account has that Region enabled", s.Region)
	case cloud.Is(err, "SignatureDoesNotMatch", "InvalidSignatureException"):
		return "AWS does not accept the request's signature; check the secret access key, and this machine's clock"
	case dns != nil && dns.IsNotFound:
		return fmt.Sprintf("there is no host %s; check that the Region %s is spelt right, and the network", dns.Name, s.Region)
	case unreachable(err) != "":
		return fmt.Sprintf("cannot reach %s; check the network, the proxy and AWS_ENDPOINT_URL", unreachable(err))
	}
	return ""
}
