public class Account {
    public void deposit(int amount) {
    }

    public void withdraw(int amount) {
    }

    public int balance() {
        return 0;
    }
}
