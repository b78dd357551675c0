public class Account {
    private int balance;

    public void deposit(int amount) {
        balance += amount;
    }

    public void withdraw(int amount) {
        if (amount > balance)
            throw new IllegalArgumentException("The balance is too low.");
        balance -= amount;
    }

    public int balance() {
        return balance;
    }
}
