import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OverdraftTest {
    @ParameterizedTest
    @ValueSource(ints = {6, 1000})
    void isRefused(int amount) {
        Account account = new Account();
        account.deposit(5);
        assertThrows(IllegalArgumentException.class, () -> account.withdraw(amount));
        assertEquals(5, account.balance());
    }
}
