import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class AccountTest {
    private final Account account = new Account();

    @Test
    void depositAdds() {
        account.deposit(5);
        assertEquals(5, account.balance());
    }

    @Test
    void withdrawalTakesAway() {
        account.deposit(5);
        account.withdraw(2);
        assertEquals(3, account.balance());
    }
}
