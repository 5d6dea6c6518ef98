package calc;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class CalcTest {
    @Test
    public void zero() {
        assertEquals(2, Calc.add(2, 0));
    }
}
