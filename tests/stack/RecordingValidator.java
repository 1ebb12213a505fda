import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;

/** Stands in for MSK: accepts any token, and writes it down for the test to judge. */
public class RecordingValidator implements AuthenticateCallbackHandler {
  private record Token(
      String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs)
      implements OAuthBearerToken {}

  @Override
  public void handle(Callback[] callbacks) throws IOException {
    for (Callback callback : callbacks) {
      if (callback instanceof OAuthBearerValidatorCallback validation) {
        String text = validation.tokenValue();
        Files.writeString(Path.of("tokens"), text + "\n", StandardOpenOption.APPEND);
        long now = System.currentTimeMillis();
        validation.token(new Token(text, Set.of(), now + 900_000, "iam", now));
      }
    }
  }

  @Override
  public void configure(Map<String, ?> config, String mechanism, List<AppConfigurationEntry> jaas) {}

  @Override
  public void close() {}
}
